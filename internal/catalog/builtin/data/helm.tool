version 1

tool helm
  is remote
  flags --burst-limit= --color= --colour= --content-cache= --debug --kube-apiserver= --kube-as-group= --kube-as-user=
  flags --kube-ca-file= --kube-context= --kube-insecure-skip-tls-verify --kube-tls-server-name= --kube-token=
  flags --kubeconfig= --namespace|-n= --qps= --registry-config= --repository-cache= --repository-config= --dry-run=? -h
  preview -h --dry-run
  verbs

command completion,env,help: read
command history|hist: read
  flags --max= --output|-o=
command lint: read
  flags --kube-version= --quiet --set= --set-file= --set-json= --set-literal= --set-string= --skip-schema-validation
  flags --strict --values|-f= --with-subcharts
command verify: read
  flags --keyring=
command version: read
  flags --short --template=
command list|ls: read
  flags --all-namespaces|-A --date|-d --deployed --failed --filter|-f= --max|-m= --no-headers --offset= --output|-o=
  flags --pending --reverse|-r --selector|-l= --short|-q --superseded --time-format= --uninstalled --uninstalling
  flags --all|-a
command status: read
  flags --output|-o= --revision=
  flags --show-desc --show-resources
command template: read
  flags --api-versions|-a= --ca-file= --cert-file= --create-namespace --dependency-update --description= --devel
  flags --disable-openapi-validation --enable-dns --force-conflicts --force-replace --generate-name|-g --include-crds
  flags --insecure-skip-tls-verify --is-upgrade --key-file= --keyring= --kube-version= --labels|-l= --name-template=
  flags --no-hooks --pass-credentials --password= --plain-http --post-renderer= --post-renderer-args= --release-name
  flags --replace --repo= --rollback-on-failure --server-side --set= --set-file= --set-json= --set-literal=
  flags --set-string= --show-only|-s= --skip-crds --skip-schema-validation --skip-tests --take-ownership --timeout=
  flags --username= --values|-f= --verify --version= --wait=? --wait-for-jobs
  flags --output-dir=write --validate
command get all: read
  flags --revision= --template=
command get hooks,manifest,notes: read
  flags --revision=
command get metadata: read
  flags --output|-o= --revision=
command get values: read
  flags --all|-a --output|-o= --revision=
command search hub: read
  flags --endpoint= --fail-on-no-result --list-repo-url --max-col-width= --output|-o=
command search repo: read
  flags --devel --fail-on-no-result --max-col-width= --output|-o= --regexp|-r --version= --versions|-l
command show|inspect
command show all,chart,crds,readme: read
  flags --ca-file= --cert-file= --devel --insecure-skip-tls-verify --key-file= --keyring= --pass-credentials --password=
  flags --plain-http --repo= --username= --verify --version=
command show values: read
  flags --ca-file= --cert-file= --devel --insecure-skip-tls-verify --jsonpath= --key-file= --keyring= --pass-credentials
  flags --password= --plain-http --repo= --username= --verify --version=
command create: write
  flags --starter|-p=
command package,pull|fetch: write
command dependency|dep|dependencies
command dependency list|ls: read
  flags --max-col-width=
command dependency build,update|up: write
command plugin list|ls: read
  flags --type=
command plugin verify: read
  flags --keyring=
command plugin install|add,package,uninstall|rm|remove,update|up: write
command repo list|ls: read
  flags --no-headers --output|-o=
command repo add,index,remove|rm,update|up: write
command registry login,logout: write
command install,upgrade: remote
  flags --atomic --force
command push,rollback,test: remote
command uninstall|del|delete|un: irreversible
  flags --cascade= --description= --ignore-not-found --keep-history --no-hooks --timeout= --wait=?
  why deletes the release and all that it installed
  safer add --dry-run to see what would go
# The helm-diff plugin.
command diff: read
  is any-flags
