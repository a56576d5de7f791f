version 1

tool npm
  is any-flags abbreviate
  flags --registry= --prefix|-C=dir --workspace|-w= --userconfig= --cache= --loglevel= --tag= --otp= --access= --scope=
  flags --omit= --include= --location|-L= --depth= --workspaces|-ws --global|-g --silent|-s --force|-f --yes|-y --json --dry-run
  flags --usage|-h --version|-v
  preview --usage
command ls|list|la|ll,view|info|show|v,search|find|s|se,outdated,explain|why,fund,doctor,ping,whoami,root,prefix,bin,query,diff,docs,repo,bugs,help,help-search,get,sbom,stars,completion: read
command install|i|add|in|ins|inst|isntall,ci|clean-install|ic,install-test|it,install-ci-test|cit,uninstall|remove|rm|r|un|unlink,update|up|upgrade,dedupe|ddp,prune,rebuild|rb,link|ln,pack,init|create,shrinkwrap,version,set,test|t|tst,start,stop,restart,login|adduser,logout: write
command run|run-script|rum|urn: write
  operands text
  special task
command exec|x: write
  flags --package|-p= --call|-c=code:shell
  operands argv
command explore: write
  operands text code:shell...
command audit: read
command audit fix: write
command cache,config|c,pkg: write
command cache,config,pkg ls|list,get: read
command publish|pu|pub|publ|publi|publis: irreversible
  why publishes a version that cannot be replaced
  safer look at it with npm publish --dry-run, or npm pack
  preview --dry-run
command unpublish|unp|unpu|unpub|unpubl|unpubli|unpublis: irreversible
  why removes a published version for good
  preview --dry-run
command deprecate,undeprecate,star,unstar: remote
command dist-tag|dist-tags,owner|author,access,team,org,token,hook,profile: remote
  is remote
command dist-tag,owner,access,team,org,token,hook,profile ls|list,get: read
command owner,team,org,token,hook,access rm|remove,destroy,revoke|delete: irreversible
  why takes away access to packages
