version 1

# PostgreSQL

tool psql,pgcli,usql: read
  is remote abbreviate
  flags --command|-c=code:sql --file|-f=script:sql --dbname|-d= --host|-h= --port|-p= --username|-U= --set|--variable|-v= --pset|-P=
  flags --output|-o=replace --log-file|-L=write --field-separator|-F= --record-separator|-R= --table-attr|-T= --list|-l --version|-V
  flags --no-psqlrc|-X --single-transaction|-1 --echo-all|-a --echo-errors|-b --echo-queries|-e --echo-hidden|-E --quiet|-q --csv
  flags --no-align|-A --html|-H --tuples-only|-t --expanded|-x --no-password|-w --password|-W --no-readline|-n -z -0 --help|-?
  stdin code:sql
  preview --list --version

tool dropdb,dropuser,pg_dropcluster,pg_resetwal: irreversible
  why drops a database or a role
  flags --host|-h= --port|-p= --username|-U= --if-exists --force|-f --help|-?

tool createdb,createuser,vacuumdb,reindexdb,clusterdb,pgbench: remote
  why changes a database server

tool pg_dump,pg_dumpall: read
  is any-flags
  flags --file|-f=replace --host|-h= --port|-p= --username|-U= --dbname|-d= --format|-F= --table|-t= --schema|-n=

tool pg_restore: read
  is any-flags
  flags --dbname|-d= --clean|-c --list|-l --file|-f=replace --host|-h= --port|-p= --username|-U= --format|-F= --jobs|-j= --table|-t= --schema|-n=
  when --dbname: remote
  when --dbname --clean: irreversible
    why drops what the database holds before restoring
    safer restore into a new database

# MySQL

tool mysql,mariadb,mycli: read
  is remote abbreviate
  flags --execute|-e=code:sql --init-command=code:sql --database|-D= --host|-h= --port|-P= --user|-u= --password|-p=? --socket|-S=
  flags --protocol= --defaults-file= --defaults-extra-file= --login-path= --default-character-set= --ssl-mode= --ssl-ca= --ssl
  flags --batch|-B --silent|-s --skip-column-names|-N --raw|-r --table|-t --vertical|-E --verbose|-v --force|-f --html|-H --xml|-X
  flags --no-auto-rehash|-A --connect-timeout= --version|-V
  stdin code:sql
  preview --version

tool mysqladmin,mariadb-admin: remote
  flags --host|-h= --port|-P= --user|-u= --password|-p=? --socket|-S=
  when $1=status|ping|version|processlist|variables|extended-status !$2: read
  when operand=drop|shutdown: irreversible
    why drops a database or stops its server

tool mysqldump,mariadb-dump,mysqlshow: read
  is any-flags
  flags --result-file|-r=replace --host|-h= --port|-P= --user|-u= --password|-p=?

# Databases in a file

tool sqlite3|sqlite,duckdb,litecli: read
  is single-dash any-flags
  flags -cmd=code:sql -c|-s|-e=code:sql -init=script:sql -separator= -newline= -nullvalue= -vfs=
  special database-file

# Other SQL clients

tool sqlcmd: read
  is remote
  flags -Q|-q=code:sql -i=script:sql -S= -U= -P= -d= -o=replace -s= -h= -E -C -W -b
  stdin code:sql

tool clickhouse-client,snowsql: read
  is remote
  flags --query|-q=code:sql --queries-file|--filename=script:sql --host|-h= --port= --user|-u= --password=? --database|-d=
  flags --format|-f= --secure --multiquery|-n --accountname|-a= --connection|-c=
  stdin code:sql

tool clickhouse: write
command client
  like clickhouse-client

tool cqlsh,trino,presto,beeline,hive,spark-sql: read
  is remote
  flags --execute|-e=code:sql --file|-f=script:sql --username|--user|-u= --password|-p= --keyspace|-k= --server= --catalog= --schema=
  stdin code:sql

tool cockroach: remote
command sql: read
  is remote
  flags --execute|-e=code:sql --file|-f=script:sql --url= --host= --database|-d= --user|-u= --certs-dir= --insecure --format=
  stdin code:sql

tool sqlplus: read
  is remote any-flags
  stdin code:sql

# Redis

tool redis-cli,valkey-cli,keydb-cli: read
  is remote single-dash flags-first
  flags -h= -p= -s= -a= -u= -n= -r= -i= -d= -t= --user= --pass= --cacert= --cert= --key= --sni= --pattern= --count= --rdb=replace
  flags --tls --insecure --raw --no-raw --csv --json --no-auth-warning -c -x -e -2 -3 --eval= --cluster= --pipe
  flags --scan --bigkeys --memkeys --hotkeys --stat --latency
  operands code:redis...
  stdin code:redis
  preview --scan --bigkeys --memkeys --hotkeys --stat --latency
  when --eval|--cluster: opaque
    why runs commands that are not on the command line

# MongoDB

tool mongosh,mongo: read
  is remote
  flags --eval=code:mongo --file|-f=script:mongo --host= --port= --username|-u= --password|-p= --authenticationDatabase=
  flags --quiet --norc --nodb --json=? --tls --tlsCAFile= --apiVersion=
  stdin code:mongo
  when $1=*.js: read script:mongo...
  when $2=*.js: read text script:mongo...

tool mongodump,mongoexport: write

tool mongorestore,mongoimport: remote
  flags --drop --dryRun
  preview --dryRun
  when --drop: irreversible
    why drops collections before restoring

# Other query languages

tool cypher-shell: remote
  flags --address|-a= --username|-u= --password|-p= --database|-d= --file|-f= --format=
  when operand=*delete*|drop*: irreversible
  when operand=match*return*|show* !operand=*delete*|*set*|*create*|*merge*|*remove*|*call*: read
