version 1

tool npx,pnpx,bunx: write
  flags --package|-p= --call|-c=code:shell --workspace|-w= --registry= --yes|-y --no --no-install --quiet|-q --bun
  operands argv

tool corepack: write
  operands argv

tool yarn|yarnpkg: write
  is any-flags
  flags --cwd=dir --registry= --silent|-s --verbose --frozen-lockfile --immutable
  operands argv
  special task
command install,add,remove,upgrade,up,dedupe,link,unlink,pack,init,create,cache,config,set,version,global,test,plugin: write
command list,info,why,outdated,audit,licenses,bin,versions,help: read
command run: write
  operands argv
  special task
command exec,dlx,node: write
  flags --package|-p= --quiet|-q
  operands argv
command publish: irreversible
  like npm publish
command owner
  like npm owner
command tag
  like npm dist-tag
command npm
  like npm
command npm info: read
command npm tag: remote
command workspace: write
  is flags-first
  special again
command workspaces: read
command workspaces foreach,run: write
  is flags-first
  flags --include= --exclude= --from= --jobs|-j=
  special again

tool pnpm: write
  is any-flags
  flags --dir|-C=dir --filter|-F= --registry= --reporter= --recursive|-r --workspace-root|-w --silent|-s --parallel --dry-run
  operands argv
  special task
command install|i,add,remove|rm|uninstall|un,update|up|upgrade,dedupe,prune,rebuild,link,unlink,pack,init,create,store,config,fetch,import,deploy,patch,env,test|t: write
command list|ls,why,outdated,audit,licenses,root,bin,view|info,whoami,help: read
command run: write
  operands text
  special task
command exec,dlx: write
  flags --package= --shell-mode|-c
  operands argv
  when --shell-mode: write code:shell...
command publish
  like npm publish
command unpublish
  like npm unpublish
command deprecate,dist-tag,owner,access: remote

tool bun: write
  is any-flags
  flags --cwd=dir --filter|-F= --eval|-e=code:javascript --print|-p=code:javascript --dry-run
  operands argv
  special task
command install|i,add|a,remove|rm,update,link,unlink,pm,init,create,build,test,upgrade: write
command outdated,audit,info,why: read
command run: write
  operands argv
  special task
command x: write
  operands argv
command exec: write
  operands code:shell
command publish
  like npm publish

tool turbo,nx,gulp,grunt,npm-run-all,run-s,run-p: write
  special task

tool jest,vitest,mocha,ava,playwright,cypress,webpack,vite,next,esbuild,rollup: write
