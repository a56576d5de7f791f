version 1

tool oc
  like kubectl
command status,whoami,projects,process: read
  is any-flags
command login,logout,project: write
command rsh: read
  is elsewhere flags-first
  flags --container|-c= --no-tty|-T --tty|-t --shell=
  operands text argv
  when !$2: remote
command adm top: read
  is any-flags

tool kubecolor
  like kubectl

tool k3s,microk8s,k0s: write
command kubectl
  like kubectl
command reset: irreversible

tool kubectx,kubens,kustomize,kubeseal: write
  is any-flags
  when $1=build|version: read

tool stern,kubeconform,kubeval,kube-score,kube-linter: read
  is any-flags

tool kubeadm
  is remote any-flags
  flags --dry-run
  preview --dry-run
  verbs
command reset: irreversible

tool helmfile
  is remote any-flags
  flags --file|-f= --environment|-e= --selector|-l= --namespace|-n= --kube-context= --state-values-set= --state-values-file=
  verbs
command template,build: read
command deps,repos,fetch,init: write

tool skaffold,tilt,devspace
  is remote any-flags
  flags --filename|-f= --profile|-p= --namespace|-n= --kube-context=
  verbs
command render,diagnose: read
command build,init: write
command down: irreversible

tool argocd
  is remote any-flags
  flags --server= --auth-token= --config= --argocd-context= --kube-context= --header|-H= --grpc-web --core --insecure
  flags --plaintext --port-forward --port-forward-namespace= --grpc-web-root-path= --loglevel= -h
  preview -h
  verbs
command login,logout,relogin,context|ctx: write
command app manifests,resources: read
command app sync: remote
  flags --prune --force --replace --dry-run
  preview --dry-run
  when --prune|--force|--replace: irreversible
    why deletes objects from the cluster
command app terminate-op: remote

tool argo,tkn,kn,istioctl,linkerd,cilium,kops,clusterctl,talosctl
  is remote any-flags
  flags --namespace|-n= --context= --kubeconfig= --state= --name= --nodes= --dry-run -h
  preview -h --dry-run
  verbs
command analyze,proxy-config,proxy-status,health: read
command reset: irreversible

tool flux
  is remote any-flags
  flags --namespace|-n= --context= --kubeconfig= --timeout= --verbose --dry-run --export -h
  preview -h --dry-run --export
  verbs 1
command build,events,trace: read

tool eksctl
  is remote any-flags
  flags --verbose|-v= --color|-C= --profile|-p= --region|-r= --dry-run -h
  preview -h --dry-run
  verbs
command utils write-kubeconfig: write

tool velero
  is remote any-flags
  flags --namespace|-n= --kubeconfig= --kubecontext=
  verbs
  nouns restore
