version 1

# A command is groups and then a verb. The nouns are groups that look like verbs.
tool gcloud
  is remote any-flags
  flags --access-token-file= --account= --billing-project= --configuration= --flags-file= --flatten= --format=
  flags --impersonate-service-account= --log-http --project= --quiet|-q --trace-token= --user-output-enabled --verbosity=
  flags --version|-v -h --region= --zone= --location= --instance= --filter= --limit=
  preview -h
  verbs
  nouns run deploy transfer preview tags logs log-buckets log-views query-templates import-jobs

command cheat-sheet,help,info,topic,version: read
command init: write
command components: write
command components list: read
command config set,unset: write
command config configurations activate,create,delete,rename: write
command auth activate-service-account,configure-docker,login,revoke: write
command auth print-access-token,print-identity-token: remote
  why prints the credential
command auth application-default login,revoke,set-quota-project: write
command auth application-default print-access-token: remote
  why prints the credential
command app browse: read
command builds cancel: remote
command compute ssh: remote
  is elsewhere
  flags --command=code:shell --ssh-flag= --ssh-key-file=
  operands text code:shell...
command compute scp: remote
command compute instances add-metadata,remove-metadata,remove-labels,remove-tags: remote
command container clusters get-credentials: write
command projects remove-iam-policy-binding: remote
command pubsub topics publish: remote
command secrets versions access: read
command spanner databases ddl update: remote
  flags --ddl=code:sql --ddl-file=script:sql
command spanner databases execute-sql: read
  flags --sql=code:sql
command sql export: remote
command firestore export: remote
command sql backups restore: irreversible
  why overwrites the instance's data
command storage du,hash: read
command storage cp: remote
  when $2 !$2=gs://* !$3: write
command storage rsync: remote
  flags --delete-unmatched-destination-objects --dry-run --recursive|-r
  preview --dry-run
  when $2 !$2=gs://*: write
  when --delete-unmatched-destination-objects: irreversible
    why deletes what the source lacks
