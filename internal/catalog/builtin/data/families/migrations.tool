version 1

# Migrating forward is running project code, so it is a write, unless the command says that it is for production.
# Going back, resetting and dropping lose data in whichever database the project points at.

tool prisma
  is any-flags
  flags --schema= --config= --version|-v -h
  preview -h
  otherwise remote
command version,validate,debug: read
command init,generate,format,studio,dev: write
command db pull,seed: write
command db push: write
  flags --force-reset --accept-data-loss
  when --force-reset|--accept-data-loss: irreversible
    why drops data to fit the schema
    safer use prisma migrate dev --create-only
command db execute: remote
  flags --file=script:sql --stdin --url=
  stdin code:sql
command db drop: irreversible
command migrate status,diff: read
command migrate dev: write
command migrate deploy,resolve: remote
command migrate reset: irreversible
  why drops the database and builds it again

tool rake,rails: write
  flags --tasks|-T --dry-run|-n --environment|-e= --rakefile|-f= --directory|-C=dir
  preview --tasks
  when $1=routes|about|stats|notes|db:version|db:migrate:status !$2: read
  when operand=db:migrate|db:seed|db:prepare env:RAILS_ENV=prod*|staging: remote
  when operand=db:migrate|db:seed|db:prepare operand=RAILS_ENV=prod*|RAILS_ENV=staging: remote
  when operand=db:drop*|db:reset*|db:purge*|db:truncate_all|db:schema:load*|db:structure:load*|db:setup|db:seed:replant !env:RAILS_ENV=test !operand=RAILS_ENV=test: irreversible
    why drops the database's data
    safer run it with RAILS_ENV=test
  when operand=db:rollback*|db:migrate:down*|db:migrate:redo*|db:migrate:reset|VERSION=0 !env:RAILS_ENV=test !operand=RAILS_ENV=test: irreversible
    why undoes migrations, and drops what they added
  when $1=runner|r operand=*.delete_all*|*.destroy_all*|*drop_table*|*.truncate*: irreversible
    why deletes records in bulk
  when operand=release|release:*: irreversible
    why publishes the gem

tool django-admin,django-admin.py,manage.py,django: write
  flags --settings= --pythonpath= --database= --plan --check --dry-run --command|-c= --fake
  preview --plan --dry-run
  when $1=check|showmigrations|sqlmigrate|sqlflush|diffsettings|inspectdb|version|help|show_urls: read
  when $1=flush|reset_db|reset_schema|drop_test_database: irreversible
    why deletes all the data in the database
  when $1=migrate $3=zero !--fake: irreversible
    why undoes the app's migrations, and drops its tables
  when $1=shell|shell_plus --command=*.delete()*: irreversible
    why deletes records

tool alembic: write
  flags --config|-c= --name|-n= -x= --message|-m= --sql -h
  preview -h
  when $1=current|history|heads|branches|show|check|list_templates: read
  when $1=upgrade|downgrade --sql: read
  when $1=downgrade !--sql: irreversible
    why undoes migrations, and drops what they added
    safer add --sql to see the statements

tool flask: write
  flags --app|-A= --env-file|-e=
command db
  like alembic

tool flyway: remote
  is any-flags single-dash
  flags --url=? --user=? --password=? --locations=? --configFiles=? --environment=?
  when operand=info|validate|check|version|help !operand=migrate|baseline|repair: read
  when operand=clean|undo: irreversible
    why drops objects from the database

tool liquibase: remote
  is any-flags
  flags --changelog-file|--changeLogFile= --url= --username= --password= --defaults-file|--defaultsFile= --log-level=
  when $1=status|validate|history|diff|snapshot|*-sql|*SQL|list-locks|listLocks: read
  when $1=generate-changelog|generateChangeLog|diff-changelog|diffChangeLog|init: write
  when $1=drop-all|dropAll|rollback* !$1=*sql: irreversible
    why drops objects from the database

tool knex: write
  flags --knexfile= --knexpath= --cwd=dir --client= --connection= --env= --migrations-directory= --specific= -h
  preview -h
  when $1=migrate:list|migrate:status|migrate:currentVersion: read
  when $1=migrate:latest|migrate:up|seed:run --env=prod*|staging: remote
  when $1=migrate:rollback|migrate:down|migrate:before !--env=test: irreversible
    why undoes migrations, and drops what they added

tool sequelize,sequelize-cli: write
  flags --env= --config= --url= --options-path= --migrations-path= --name= --to=
  when $1=db:migrate:status: read
  when $1=db:migrate|db:seed* --env=prod*|staging: remote
  when $1=db:drop|db:migrate:undo*|db:seed:undo* !--env=test !env:NODE_ENV=test: irreversible
    why drops data from the database

tool typeorm,typeorm-ts-node-commonjs,typeorm-ts-node-esm,mikro-orm: write
  flags --dataSource|-d= --config= --dump
  preview --dump
  when $1=migration:show|migration:list|migration:pending|schema:log|version: read
  when $1=schema:drop|schema:fresh|migration:revert|migration:down|migration:fresh: irreversible
    why drops data from the database
command query: read
  operands code:sql

tool drizzle-kit: write
  flags --config= --force
  when $1=check: read
  when $1=push|push:* --force: irreversible
    why drops data to fit the schema
  when $1=drop: irreversible
    why deletes a migration

# The driver and the connection string may come before the verb.
tool goose: write
  is single-dash
  flags --dir= --table= --env=
  when operand=status|version|validate !operand=create|up: read
  when operand=down|down-to|redo|reset !operand=create: irreversible
    why undoes migrations, and drops what they added

tool migrate,sql-migrate,tern,dbmate: write
  is single-dash
  flags --path= --source= --database= --dir= --ext= --config= --env|-e= --url|-u= --migrations-dir|-d= --env-file= --dryrun
  preview --dryrun
  when $1=version|status: read
  when $1=down|drop|rollback|redo: irreversible
    why drops data from the database

tool diesel,sqlx,cargo-sqlx,sea-orm-cli: write
  flags --database-url|-D= --config-file= --migration-dir= --source= --dry-run
  preview --dry-run
  when $1=migration|migrate|mig $2=list|pending|info|status: read
  when $1=database|db $2=drop|reset: irreversible
    why drops the database
  when $1=migration|migrate|mig $2=revert|redo|down|fresh|refresh|reset: irreversible
    why undoes migrations, and drops what they added

tool artisan: write
  flags --env= --database= --pretend --force --execute=
  preview --pretend
  when $1=list|about|route:list|migrate:status|db:show|db:table: read
  when $1=migrate|db:seed --env=prod*|staging: remote
  when $1=migrate:fresh|migrate:refresh|migrate:reset|migrate:rollback|db:wipe !--env=testing: irreversible
    why drops data from the database
  when $1=tinker --execute=*truncate(*|*delete(*: irreversible

tool sail: write
command artisan|art
  like artisan
command down
  like docker-compose down

# Symfony's bin/console, and Doctrine's own.
tool console,doctrine,doctrine-migrations,phinx: write
  flags --env|-e= --dump-sql --dry-run
  preview --dump-sql --dry-run
  when $1=doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d|orm:schema-tool:drop|rollback !--env=test: irreversible
    why drops data from the database

tool mix: write
  when $1=ecto.migrations|help|deps.tree|hex.info|hex.outdated: read
  when operand=ecto.drop*|ecto.reset*|ecto.rollback* !env:MIX_ENV=test !$1=help: irreversible
    why drops data from the database
    safer run it with MIX_ENV=test
  when $1=hex.publish|hex.retire !operand=--dry-run: irreversible
    why publishes or withdraws a version for good

tool dotnet-ef: write
  flags --project|-p= --startup-project|-s= --context|-c= --configuration= --framework= --connection= --dry-run -h
  preview -h --dry-run
  when $2=list|info|has-pending-model-changes: read
  when $1=database $2=drop: irreversible
    why drops the database
  when $1=database $2=update $3=0: irreversible
    why undoes every migration

tool sqitch: write
  when $1=status|log|plan|verify|show: read
  when $1=revert|rebase: irreversible

tool dbt: write
  flags --full-refresh|-f --target|-t= --select|-s=
  when $1=ls|list|debug|parse: read
  when $1=run|build|seed|snapshot|run-operation: remote

tool wp: write
  when $1=site $2=empty|delete: irreversible
  when $1=post|user|comment|term|media $2=delete: irreversible
command db drop,reset,clean: irreversible
  why drops the database's tables
command db query: read
  operands code:sql
