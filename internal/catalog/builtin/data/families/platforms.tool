version 1

tool heroku
  hosts api.heroku.com
  is remote any-flags
  flags --app|-a= --remote|-r= --confirm= --version -h
  preview -h
  verbs 1
command access,addons,apps,builds,buildpacks,certs,config,domains,drains,features,keys,maintenance,members,orgs: read
command pg,pg:backups,pg:diagnose,pg:ps,pipelines,plugins,ps,redis,regions,releases,releases:output,spaces,stack,teams: read
command local,login,logout,git:clone,git:remote,pg:backups:download,pg:pull: write
command auth:token: remote
  why prints the credential
command config:unset|config:remove: remote
command pg:reset,pg:backups:restore,pg:copy,pg:push: irreversible
  why replaces all that the database holds
command pg:psql|psql: read
  flags --command|-c=code:sql --file|-f=script:sql
  stdin code:sql
  when !--command: remote
command run,run:detached: remote
  is elsewhere
  flags --size|-s= --env|-e= --type=
  operands code:shell...

tool flyctl,fly
  is remote any-flags
  flags --app|-a= --config|-c= --access-token|-t= --org|-o= --debug --verbose -h
  preview -h
  verbs
command releases,platform,docs,dashboard: read
command proxy: write
command auth token: remote
  why prints the credential
command ssh console: remote
  is elsewhere
  flags --command|-C=code:shell
command ips release: irreversible

tool vercel,vc: remote
  is remote any-flags
  flags --token|-t= --scope|-S= --team|-T= --cwd=dir --local-config|-A= --global-config|-Q= --debug|-d --version|-v -h
  preview -h --version
  when $1=ls|list|inspect|logs|log|whoami|help: read
  when $2=ls|list|inspect|status: read
  when $1=dev|build|pull|init|link|login|logout|switch: write
  when $1=env $2=pull: write
  when $1=rm|remove: irreversible
  when $2=rm|remove|del|delete|purge: irreversible
  when $3=rm|remove: irreversible

tool netlify,ntl,netlify-cli
  is remote any-flags
  flags --auth= --site|-s= --filter= --debug -h
  preview -h
  verbs 1
command build,dev,serve,link,unlink,login,logout,functions:build,functions:create,functions:serve: write
command api: remote
  when $1=get*|list*|show*: read
  when $1=delete*: irreversible

tool wrangler
  hosts api.cloudflare.com
  is remote any-flags
  flags --config|-c= --cwd=dir --env|-e= --env-file= --version|-v -h
  preview -h
  verbs
command docs: read
command dev,init,login,logout,setup,types: write
command deploy|publish: remote
  flags --dry-run
  preview --dry-run
command delete: irreversible
  flags --dry-run
  preview --dry-run
command pages dev: write
command pages deploy|publish: remote
command d1 execute: write
  flags --command=code:sql --file=script:sql --local --remote
  when --remote: remote
command d1 migrations create: write
command d1 migrations apply: write
  flags --local --remote
  when --remote: remote
command d1 time-travel restore: irreversible

tool firebase,firebase-tools
  is remote any-flags
  flags --project|-P= --account= --config|-c= --token= --debug --json|-j --non-interactive --version|-V -h
  preview -h
  verbs 1
command init,login,logout,serve,use,emulators:start,emulators:export: write
command emulators:exec: write
  flags --only= --import=
  operands code:shell
command deploy: remote
  flags --dry-run
  preview --dry-run
command database:set: irreversible
  why replaces all the data at that path

tool supabase
  hosts api.supabase.com
  is remote any-flags
  flags --workdir=dir --project-ref= --output|-o= --profile= --network-id= --debug --experimental --yes -h
  preview -h
  verbs
command init,start,login,logout,link,unlink,gen,test: write
command stop: write
  flags --no-backup
  when --no-backup: irreversible
    why deletes the local database's volumes
command db diff,dump,pull,start: write
command db push: remote
  flags --dry-run
  preview --dry-run
command db reset: irreversible
  why drops the database and builds it again
command migration|migrations
command migration new,squash,fetch: write
command migration up: write
  flags --linked --db-url=
  when --linked|--db-url: remote
command migration down: irreversible
command functions new,serve: write

tool railway,render,koyeb,amplify,eb,kamal,dokku,cf,upsun,convex,eas,shopify,twilio,sentry-cli,doppler
  is remote any-flags
  flags --environment|-e= --service|-s= --project|-p= --org= --app= --profile= -h
  preview -h
  verbs
  nouns build update
command init,login,logout,link,dev,codegen: write
command health,events,printenv: read
command down: irreversible
command run: write
  flags --config|-c= --command=code:shell
  operands argv

tool stripe
  hosts api.stripe.com
  is remote any-flags
  flags --api-key= --project-name|-p= --config= --color= --device-name= --log-level= --live --data|-d= -h
  preview -h
  verbs
command listen,login,logout,config,samples: write
command resources: read
command refunds create: irreversible
  why sends money back
command payouts create: irreversible
  why sends money
command invoices finalize_invoice,mark_uncollectible: irreversible
command post: remote
  when $1=*/refunds|*/void|*/cancel|*/payouts|*/finalize: irreversible

tool op
  is remote any-flags
  flags --account= --vault= --format=
  verbs
command signin,signout,inject: write
command run: write
  flags --env-file=
  operands argv

tool tea,jira,circleci,buildkite-agent,bk,wandb,hf,huggingface-cli,kaggle,modal
  is remote any-flags
  flags --repo= --project|-p= -h
  preview -h
  verbs
  nouns comment label run tag
command login,logout,download: write
command cache,delete-cache,scan-cache: write

tool airflow,prefect,dagster,mlflow,hasura,pulsar-admin,sf,sfdx,gam,certbot,drush,p4,edgedb,gel: write
  flags --profile= --project= --target-org|-o= --dry-run
  preview --dry-run
  when $1=delete|destroy|obliterate|revoke|gc|*:delete|*:drop|sql-drop: irreversible
  when $2=delete|destroy|wipe|drop|purge|terminate: irreversible
  when $1=db|database $2=reset|clean: irreversible
  when $1=deploy|submit|create|update|*:deploy|*:create|*:update: remote
  when $2=deploy|trigger|apply: remote
