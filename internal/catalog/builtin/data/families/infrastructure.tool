version 1

tool tofu,tflocal
  like terraform

tool terragrunt
  like terraform
  flags --all|-a --graph --working-dir=dir --config= --log-level= --non-interactive --tf-path= --source= --filter=
  flags --queue-exclude-dir= --queue-include-dir= --terragrunt-working-dir=dir --terragrunt-config= --terragrunt-log-level=
  flags --terragrunt-non-interactive --terragrunt-source= --terragrunt-exclude-dir= --terragrunt-include-dir=
command run,run-all: remote
  flags --destroy
  when $1=plan|output|show|validate|graph|providers|version: read
  when $1=init|fmt|get: write
  when $1=state $2=list|show|pull: read
  when $1=destroy: irreversible
  when $1=apply --destroy: irreversible
  when $1=apply operand=-destroy|--destroy: irreversible
  when $1=state|workspace $2=rm|push|delete: irreversible
command stack run
  like terragrunt run
command stack generate,clean: write
command dag,find|fd,info,list|ls,render,render-json,graph-dependencies,plan-all,output-all,validate-all,validate-inputs: read
command hcl,hclfmt,scaffold: write
command exec: write
  operands argv
command destroy-all: irreversible

tool tflint,tfsec,checkov,terrascan,infracost,terraform-docs,cfn-lint,ansible-lint,ansible-doc,ansible-inventory: write

tool pulumi
  is remote any-flags
  flags --cwd|-C=dir --stack|-s= --color= --verbose|-v= --non-interactive --emoji|-e --config-file= --preview-only -h
  preview -h --preview-only
  verbs
command about,preview|pre,console: read
command new,install,login,logout,convert,package,plugin: write
command up|update: remote
  flags --replace= --target-replace=
  when --replace|--target-replace: irreversible
command cancel,refresh,watch: remote
command destroy|down|dn: irreversible
  safer add --preview-only
command config: read
command config set,set-all,rm,rm-all,cp,refresh: write
command config env: write
command stack: read
command stack select,unselect: write
command stack init,rename,change-secrets-provider,tag: remote
command stack rm|remove,import: irreversible

tool cdk,aws-cdk,cdklocal,cdktf
  is remote any-flags
  flags --app|-a= --context|-c= --profile= --region= --role-arn|-r= --output|-o= --plugin|-p= --verbose|-v --version -h
  preview -h
  verbs
command diff|plan,docs|doc,drift,metadata,notices,output,diagnose: read
command synth|synthesize,init,context,acknowledge|ack,get,flags: write
command watch,bootstrap,publish-assets: remote
command gc: irreversible

tool sam,samlocal
  is remote any-flags
  flags --profile= --region= --config-env= --debug
  verbs
command build,init,local: write
command traces,docs: read

tool serverless,sls,sst
  is remote any-flags
  flags --stage|-s= --region|-r= --config|-c= --aws-profile= --verbose
  verbs
command metrics: read
command package,offline,create,plugin,install: write
command invoke local: write

tool packer
  is remote single-dash any-flags
  verbs
command fmt,init,fix,plugins: write

tool ansible: remote
  spawns ssh
  is any-flags elsewhere
  flags --module-name|-m= --args|-a=code:shell --inventory|-i= --user|-u= --limit|-l= --extra-vars|-e= --forks|-f= --check|-C
  flags --become|-b --become-user= --list-hosts --version -h
  preview --check --list-hosts --version -h
  when --module-name=ping|setup|stat|debug|*.ping|*.setup|*.stat|*.debug: read
  when --args=*state=absent*: irreversible
    why removes something from every host that matches

tool ansible-playbook,ansible-pull: remote
  spawns ssh
  is any-flags
  flags --inventory|-i= --user|-u= --limit|-l= --extra-vars|-e= --tags|-t= --skip-tags= --forks|-f= --check|-C --diff|-D
  flags --become|-b --syntax-check --list-hosts --list-tags --list-tasks --version -h
  preview --check --syntax-check --list-hosts --list-tags --list-tasks --version -h
  when operand=*destroy*|*teardown*|*decommission*|*wipe*: irreversible
    why runs a playbook that is named as destroying

tool ansible-galaxy: write
  when $2=publish|delete: irreversible

tool vault,bao
  is remote single-dash any-flags
  flags --address= --namespace|--ns= --format= --field= --mount= --output-curl-string -h
  preview -h --output-curl-string
  verbs
command path-help: read
command login: write
command secrets disable: irreversible
  why deletes every secret in the engine
command auth disable: irreversible
  why revokes every token that the method gave
command token capabilities: read
command operator members: read

tool consul
  is remote single-dash any-flags
  flags --http-addr= --token= --datacenter= --namespace=
  verbs
command catalog,members,monitor,rtt: read
command snapshot save: write
command snapshot restore: irreversible
command force-leave,leave: remote

tool nomad
  is remote single-dash any-flags
  flags --address= --region= --namespace= --token=
  verbs
command plan: read
command fmt,init: write
command stop: remote
  flags --purge
  when --purge: irreversible
command job plan: read
command job stop
  like nomad stop
command server members: read
command system gc: irreversible

tool etcdctl
  is remote any-flags
  flags --cacert= --cert= --key= --command-timeout= --dial-timeout= --endpoints= --user= --password= --write-out|-w=
  flags --discovery-srv|-d= --debug --hex --insecure-skip-tls-verify -h
  preview -h
  verbs
command endpoint: read
command lease timetolive: read
command snapshot save,restore: write
command compaction|compact: irreversible
