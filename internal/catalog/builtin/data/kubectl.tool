version 1

tool kubectl
  is remote
  flags --as= --as-group= --as-uid= --cache-dir= --certificate-authority= --client-certificate= --client-key= --cluster=
  flags --context= --disable-compression --insecure-skip-tls-verify --kubeconfig= --kuberc= --log-flush-frequency=
  flags --match-server-version --namespace|-n= --password= --profile= --profile-output= --request-timeout= --server|-s=
  flags --tls-server-name= --token= --user= --username= --v|-v= --vmodule= --warnings-as-errors --dry-run=?
  preview --dry-run
  verbs

command api-resources: read
  flags --api-group= --cached --categories= --namespaced --no-headers --output|-o= --show-managed-fields --sort-by=
  flags --verbs=
command api-versions,cluster-info,completion,help,options: read
command describe: read
  flags --all-namespaces|-A --chunk-size= --filename|-f= --kustomize|-k= --recursive|-R --selector|-l= --show-events
command diff: read
  flags --concurrency= --field-manager= --filename|-f= --force-conflicts --kustomize|-k= --prune --prune-allowlist=
  flags --recursive|-R --selector|-l= --server-side --show-managed-fields
command events: read
  flags --all-namespaces|-A --allow-missing-template-keys --chunk-size= --for= --no-headers --output|-o=
  flags --show-managed-fields --template= --types= --watch|-w
command explain: read
  flags --api-version= --output|-o= --recursive
command get: read
  flags --all-namespaces|-A --allow-missing-template-keys --chunk-size= --field-selector= --filename|-f=
  flags --ignore-not-found --kustomize|-k= --label-columns|-L= --no-headers --output|-o= --output-watch-events --raw=
  flags --recursive|-R --selector|-l= --server-print --show-kind --show-labels --show-managed-fields --sort-by=
  flags --subresource= --template= --watch|-w --watch-only
command logs: read
  flags --all-containers --all-pods --container|-c= --follow|-f --ignore-errors --insecure-skip-tls-verify-backend
  flags --limit-bytes= --max-log-requests= --pod-running-timeout= --prefix --previous|-p --selector|-l= --since=
  flags --since-time= --tail= --timestamps
command wait: read
  flags --all --all-namespaces|-A --allow-missing-template-keys --field-selector= --filename|-f= --for= --local
  flags --output|-o= --recursive|-R --selector|-l= --show-managed-fields --template= --timeout=
command version: read
  flags --client --output|-o=
  flags --short
command kustomize: read
  flags --as-current-user --enable-alpha-plugins --enable-helm --env|-e= --helm-api-versions= --helm-command=
  flags --helm-debug --helm-kube-version= --load-restrictor= --mount= --network --network-name=
  flags --output|-o=write
command cluster-info dump: read
  flags --all-namespaces|-A --allow-missing-template-keys --namespaces= --output|-o= --pod-running-timeout=
  flags --show-managed-fields --template=
  flags --output-directory=write
command plugin list: read
  flags --name-only
command top node|nodes|no: read
  flags --no-headers --selector|-l= --show-capacity --show-swap --sort-by= --use-protocol-buffers
command top pod|pods|po: read
  flags --all-namespaces|-A --containers --field-selector= --no-headers --selector|-l= --show-swap --sort-by= --sum
  flags --use-protocol-buffers
command auth can-i: read
  flags --all-namespaces|-A --list --no-headers --quiet|-q --subresource=
command auth whoami: read
  flags --allow-missing-template-keys --output|-o= --show-managed-fields --template=
command auth reconcile: remote
command config current-context,get-clusters,get-users: read
command config get-contexts: read
  flags --no-headers --output|-o=
command config view: read
  flags --allow-missing-template-keys --flatten --merge --minify --output|-o= --raw --show-managed-fields --template=
command config delete-cluster,delete-context,delete-user,rename-context,set,set-cluster,set-context,set-credentials,unset,use-context|use: write
command port-forward,proxy: write
command rollout history: read
  flags --allow-missing-template-keys --filename|-f= --kustomize|-k= --output|-o= --recursive|-R --revision=
  flags --selector|-l= --show-managed-fields --template=
command rollout status: read
  flags --filename|-f= --kustomize|-k= --recursive|-R --revision= --selector|-l= --timeout= --watch|-w
command rollout pause,restart,resume,undo: remote
  flags --filename|-f= --output|-o= --selector|-l= --to-revision=
command annotate,label: remote
  flags --all --all-namespaces|-A --allow-missing-template-keys --field-manager= --field-selector= --filename|-f=
  flags --kustomize|-k= --list --local --output|-o= --overwrite --recursive|-R --resource-version= --selector|-l=
  flags --show-managed-fields --template=
command attach,autoscale,certificate,cordon,cp,edit,expose,scale,set,taint,uncordon: remote
  flags --all --container|-c= --current-replicas= --filename|-f= --max= --min= --name= --output|-o= --overwrite --port=
  flags --protocol= --replicas= --selector|-l= --target-port= --timeout= --type=
command create: remote
  flags --allow-missing-template-keys --edit --field-manager= --filename|-f= --kustomize|-k= --output|-o= --raw=
  flags --recursive|-R --save-config --selector|-l= --show-managed-fields --template= --validate=?
  flags --windows-line-endings
  flags --from= --from-env-file= --from-file= --from-literal= --image= --port= --replicas= --schedule= --type=
command patch: remote
  flags --allow-missing-template-keys --field-manager= --filename|-f= --kustomize|-k= --local --output|-o= --patch|-p=
  flags --patch-file= --recursive|-R --show-managed-fields --subresource= --template= --type=
command create token: remote
  why makes a credential
command apply: remote
  flags --all --allow-missing-template-keys --cascade=? --field-manager= --filename|-f= --force --force-conflicts
  flags --grace-period= --kustomize|-k= --openapi-patch --output|-o= --overwrite --prune --prune-allowlist=
  flags --recursive|-R --selector|-l= --server-side --show-managed-fields --subresource= --template= --timeout=
  flags --validate=? --wait
  when --prune: irreversible
    why deletes every object that the files do not name
    safer leave out --prune, or add --dry-run=server
command apply view-last-applied: read
  flags --all --filename|-f= --kustomize|-k= --output|-o= --recursive|-R --selector|-l=
command replace: remote
  flags --allow-missing-template-keys --cascade=? --field-manager= --filename|-f= --force --grace-period=
  flags --kustomize|-k= --output|-o= --raw= --recursive|-R --save-config --show-managed-fields --subresource=
  flags --template= --timeout= --validate=? --wait
  when --force: irreversible
    why deletes the object and makes it again
    safer use kubectl apply
command drain: remote
  flags --chunk-size= --delete-emptydir-data --disable-eviction --force --grace-period= --ignore-daemonsets
  flags --pod-selector= --selector|-l= --skip-wait-for-delete-timeout= --timeout=
  flags --delete-local-data
  when --delete-emptydir-data|--delete-local-data|--force: irreversible
    why evicts pods whose data or definition exists nowhere else
command delete: irreversible
  flags --all --all-namespaces|-A --cascade=? --field-selector= --filename|-f= --force --grace-period=
  flags --ignore-not-found --interactive|-i --kustomize|-k= --now --output|-o= --raw= --recursive|-R --selector|-l=
  flags --timeout= --wait
  why deletes objects from the cluster
  safer add --dry-run=server to see what would go
# What exec does is what its command does, on another machine.
command exec: read
  flags --container|-c= --filename|-f= --pod-running-timeout= --quiet|-q --stdin|-i --tty|-t
  is elsewhere
  operands text argv
  when --filename: remote argv
command debug: remote
  flags --arguments-only --attach --container|-c= --copy-to= --custom= --env= --filename|-f= --image=
  flags --image-pull-policy= --keep-annotations --keep-init-containers --keep-labels --keep-liveness --keep-readiness
  flags --keep-startup --quiet|-q --replace --same-node --set-image= --share-processes --stdin|-i --target= --tty|-t
  is elsewhere
  operands text argv
command run: remote
  flags --allow-missing-template-keys --annotations= --attach --cascade=? --command --env= --expose --field-manager=
  flags --filename|-f= --force --grace-period= --image= --image-pull-policy= --kustomize|-k= --labels|-l=
  flags --leave-stdin-open --output|-o= --override-type= --overrides= --pod-running-timeout= --port= --privileged
  flags --quiet|-q --recursive|-R --restart= --rm --save-config --show-managed-fields --stdin|-i --template= --timeout=
  flags --tty|-t --wait
  is elsewhere
  operands text argv
