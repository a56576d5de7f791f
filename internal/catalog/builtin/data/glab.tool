version 1

tool glab
  hosts gitlab.com
  is remote any-flags
  flags --repo|-R= --hostname= --version -h
  preview -h
  verbs
  nouns label deploy-key

command api: read
  flags --field|-F= --form= --header|-H= --include|-i --input= --method|-X= --output= --paginate --raw-field|-f= --silent
  when --field|--raw-field|--form|--input !--method=get|head !$1=graphql: remote
  when --method !--method=get|head !$1=graphql: remote
  when $1=graphql --input: remote
  when $1=graphql --field|--raw-field=query=*mutation*|query=@*: remote
  when $1=graphql --field|--raw-field=query=*mutation*{*delete*(*|query=*mutation*{*destroy*(*: irreversible
  when --method=delete: irreversible
    why deletes what the path names
command check-update,changelog,completion,version: read
command alias set: write
  operands alias
command alias delete: write
command auth status: read
  flags --show-token|-t
  when --show-token: remote
    why prints the credential
command config set,edit: write
command attestation verify: read
command runner jobs,managers: read
command user events: read
command ci|pipe|pipeline
command ci trace,config: read
command ci artifact: write
command ci cancel,retry,run,run-trig,trigger: remote
command ci delete: irreversible
  flags --dry-run
  preview --dry-run
command job artifact: write
command issue close,note|comment: remote
command incident close,note|comment: remote
command mr approvers,issues: read
command mr note list: read
command mr checkout: write
command mr close,revoke|unapprove,note|comment: remote
command release download: write
command repo|project
command repo contributors|users: read
command repo clone: write
command repo archive: write
  about Download an archive of the repository
command repo transfer: irreversible
command stack amend,create,first,last,move,next,prev,save,switch: write
command token rotate: irreversible
