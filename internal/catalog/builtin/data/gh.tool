version 1

tool gh
  hosts api.github.com uploads.github.com github.com
  is remote
  flags --repo|-R= --hostname= --version
  verbs

command api: read
  flags --allow-escape-sequences --cache= --field|-F= --header|-H= --include|-i --input= --jq|-q= --method|-X=
  flags --paginate --preview|-p= --raw-field|-f= --silent --slurp --template|-t= --verbose
  when --field|--raw-field|--input !--method=get|head !$1=graphql|/graphql: remote
  when --method !--method=get|head !$1=graphql|/graphql: remote
  when $1=graphql|/graphql --input: remote
  when $1=graphql|/graphql --field=query=@*: remote
  when $1=graphql|/graphql --field|--raw-field=query=*mutation*: remote
  when $1=graphql|/graphql --field|--raw-field=query=*mutation*{*delete*(*|query=*mutation*{*remove*(*: irreversible
    why sends a mutation that deletes
  when --method=delete: irreversible
    why deletes what the path names
  when --method=patch|post $1=*git/refs/* --field|--raw-field=force=true: irreversible
    why rewrites a branch on GitHub
  when --method=post $1=*/transfer: irreversible
    why gives the repository away
command browse: read
  flags --actions|-a --blame --branch|-b= --commit|-c=? --no-browser|-n --projects|-p --releases|-r --settings|-s
  flags --wiki|-w
command completion: read
  flags --shell|-s=
command licenses,version: read
command status: read
  flags --exclude|-e= --org|-o=
command help: read
command accessibility,actions,environment,exit-codes,formatting,reference: read
command co: write
  flags --branch|-b= --detach --force|-f --recurse-submodules --worktree=
command copilot: remote
  flags --remove

command agent-task|agent-tasks|agent|agents
command agent-task list: read
  flags --jq|-q= --json= --limit|-L= --template|-t= --web|-w
command agent-task view: read
  flags --follow --jq|-q= --json= --log --template|-t= --web|-w
command agent-task create: remote
  flags --base|-b= --custom-agent|-a= --follow --from-file|-F=

command alias list|ls: read
command alias set: write
  flags --clobber --shell|-s
  operands alias
command alias import: write
  flags --label= --clobber
command alias delete: write
  flags --all

command attestation|at
command attestation verify: read
  flags --bundle|-b= --bundle-from-oci --cert-identity= --cert-identity-regex|-i= --cert-oidc-issuer=
  flags --custom-trusted-root= --deny-self-hosted-runners --digest-alg|-d= --format= --jq|-q= --limit|-L=
  flags --no-public-good --owner|-o= --predicate-type= --signer-digest= --signer-repo= --signer-workflow=
  flags --source-digest= --source-ref= --template|-t=
command attestation trusted-root: read
  flags --tuf-root= --tuf-url= --verify-only
command attestation download: write
  flags --digest-alg|-d= --limit|-L= --owner|-o= --predicate-type=

command auth status: read
  flags --active|-a --jq= --json= --show-token|-t --template=
  when --show-token: remote
    why prints the credential
command auth token: remote
  flags --user|-u=
  why prints the credential
command auth setup-git: write
  flags --force|--hostname|-f
command auth switch: write
  flags --user|-u=
command auth login: remote
  flags --clipboard|-c --git-protocol|-p= --insecure-storage --scopes|-s= --skip-ssh-key --web|-w --with-token
command auth logout: remote
  flags --user|-u=
command auth refresh: remote
  flags --clipboard|-c --insecure-storage --remove-scopes|-r= --reset-scopes --scopes|-s=

command cache list|ls: read
  flags --jq|-q= --json= --key|-k= --limit|-L= --order|-O= --ref|-r= --sort|-S= --template|-t=
command cache delete: irreversible
  flags --all|-a --ref|-r= --succeed-on-no-caches|--all

command codespace|cs
command codespace list|ls: read
  flags --jq|-q= --json= --limit|-L= --org|-o= --template|-t= --user|-u= --web|-w
command codespace logs: read
  flags --codespace|-c= --follow|-f --repo-owner=
command codespace view,ports: read
  flags --codespace|-c= --jq|-q= --json= --repo-owner= --template|-t=
command codespace ports forward: remote
  flags --all-interfaces
command codespace ports visibility: remote
command codespace code: remote
  flags --codespace|-c= --insiders --repo-owner= --web|-w
command codespace cp: remote
  flags --codespace|-c= --expand|-e --profile|-p= --recursive|-r --repo-owner=
command codespace create: remote
  flags --branch|-b= --default-permissions --devcontainer-path= --display-name|-d= --idle-timeout= --location|-l=
  flags --machine|-m= --retention-period= --status|-s --web|-w
command codespace edit: remote
  flags --codespace|-c= --display-name|-d= --machine|-m= --repo-owner=
command codespace jupyter: remote
  flags --codespace|-c= --repo-owner=
command codespace stop: remote
  flags --codespace|-c= --org|-o= --repo-owner= --user|-u=
command codespace ssh: remote
  flags --codespace|-c= --config --debug|-d --debug-file= --profile= --repo-owner= --server-port=
  is elsewhere
  operands code:shell...
command codespace delete: irreversible
  flags --all --codespace|-c= --days= --force|-f --org|-o= --repo-owner= --user|-u=
command codespace rebuild: irreversible
  flags --codespace|-c= --full --repo-owner=

command config get,list|ls: read
  flags --host|-h=
command config set: write
  flags --host|-h=
command config clear-cache: write

command discussion list|ls: read
  flags --after= --answered --author|-A= --category|-c= --jq|-q= --json= --label|-l= --limit|-L= --order= --search|-S=
  flags --sort= --state|-s= --template|-t= --web|-w
command discussion view: read
  flags --after= --comments|-c --jq|-q= --json= --limit|-L= --order= --template|-t= --web|-w
command discussion comment: remote
  flags --body|-b= --body-file|-F= --delete --edit --yes
command discussion create: remote
  flags --body|-b= --body-file|-F= --category|-c= --label|-l= --title|-t=
command discussion edit: remote
  flags --add-label= --body|-b= --body-file|-F= --category|-c= --remove-label= --title|-t=

command extension|extensions|ext
command extension list|ls: read
command extension search: read
  flags --jq|-q= --json= --license= --limit|-L= --order= --owner= --sort= --template|-t= --web|-w
command extension browse: read
  flags --debug --single-column|-s
command extension create: write
  flags --precompiled=
command extension install: write
  flags --force --pin=
command extension remove|uninstall: write
command extension upgrade: write
  flags --all --dry-run --force
command extension exec: remote

command gist list|ls: read
  flags --filter= --include-content --limit|-L= --public --secret
command gist view: read
  flags --allow-escape-sequences --filename|-f= --files --raw|-r --web|-w
command gist clone: write
command gist create|new: remote
  flags --desc|-d= --filename|-f= --public|-p --web|-w
command gist edit: remote
  flags --add|-a= --desc|-d= --filename|-f= --remove|-r=
command gist rename: remote
command gist delete: irreversible
  flags --yes

command gpg-key list|ls: read
command gpg-key add: remote
  flags --title|-t=
command gpg-key delete: irreversible
  flags --yes|-y

command issue list|ls: read
  flags --app= --assignee|-a= --author|-A= --jq|-q= --json= --label|-l= --limit|-L= --mention= --milestone|-m=
  flags --search|-S= --state|-s= --template|-t= --type= --web|-w
command issue status: read
  flags --jq|-q= --json= --template|-t=
command issue view: read
  flags --comments|-c --jq|-q= --json= --template|-t= --web|-w
command issue develop: remote
  flags --base|-b= --branch-repo= --checkout|-c --list|-l --name|-n= --worktree=
  preview --list
command issue comment: remote
  flags --attach= --body|-b= --body-file|-F= --create-if-none --delete-last --edit-last --editor|-e --web|-w --yes
  when --delete-last: irreversible
command issue close: remote
  flags --comment|-c= --duplicate-of= --reason|-r=
command issue create|new: remote
  flags --assignee|-a= --attach= --blocked-by= --blocking= --body|-b= --body-file|-F= --editor|-e --label|-l=
  flags --milestone|-m= --parent= --project|-p= --recover= --template|-T= --title|-t= --type= --web|-w
command issue edit: remote
  flags --add-assignee= --add-blocked-by= --add-blocking= --add-label= --add-project= --add-sub-issue= --attach=
  flags --body|-b= --body-file|-F= --milestone|-m= --parent= --remove-assignee= --remove-blocked-by= --remove-blocking=
  flags --remove-label= --remove-milestone --remove-parent --remove-project= --remove-sub-issue= --remove-type
  flags --title|-t= --type=
command issue lock: remote
  flags --reason|-r=
command issue pin,transfer,unlock,unpin: remote
command issue reopen: remote
  flags --comment|-c=
command issue delete: irreversible
  flags --yes
  safer close the issue

command label list|ls: read
  flags --jq|-q= --json= --limit|-L= --order= --search|-S= --sort= --template|-t= --web|-w
command label clone: remote
  flags --force|-f
command label create: remote
  flags --color|-c= --description|-d= --force|-f
command label edit: remote
  flags --color|-c= --description|-d= --name|-n=
command label delete: irreversible
  flags --yes

command org list|ls: read
  flags --limit|-L=

command pr checks: read
  flags --fail-fast --interval|-i= --jq|-q= --json= --required --template|-t= --watch --web|-w
command pr diff: read
  flags --allow-escape-sequences --color= --exclude|-e= --name-only --patch --web|-w
command pr list|ls: read
  flags --app= --assignee|-a= --author|-A= --base|-B= --draft|-d --head|-H= --jq|-q= --json= --label|-l= --limit|-L=
  flags --search|-S= --state|-s= --template|-t= --web|-w
command pr status: read
  flags --conflict-status|-c --jq|-q= --json= --template|-t=
command pr view: read
  flags --comments|-c --jq|-q= --json= --template|-t= --web|-w
command pr checkout|co: write
  flags --branch|-b= --detach --force|-f --recurse-submodules --worktree=
  when --force: irreversible
    why resets the local branch to the pull request's state
    safer leave out --force
command pr create|new: remote
  flags --assignee|-a= --attach= --base|-B= --body|-b= --body-file|-F= --draft|-d --dry-run --editor|-e --fill|-f
  flags --fill-first --fill-verbose --head|-H= --label|-l= --milestone|-m= --no-maintainer-edit --project|-p= --recover=
  flags --reviewer|-r= --template|-T= --title|-t= --web|-w
  preview --dry-run
command pr comment: remote
  flags --attach= --body|-b= --body-file|-F= --create-if-none --delete-last --edit-last --editor|-e --web|-w --yes
  when --delete-last: irreversible
command pr close: remote
  flags --comment|-c= --delete-branch|-d
  when --delete-branch: irreversible
    why deletes a branch that was not merged
    safer leave out --delete-branch
command pr edit: remote
  flags --add-assignee= --add-label= --add-project= --add-reviewer= --attach= --base|-B= --body|-b= --body-file|-F=
  flags --milestone|-m= --remove-assignee= --remove-label= --remove-milestone --remove-project= --remove-reviewer=
  flags --title|-t=
command pr lock: remote
  flags --reason|-r=
command pr merge: remote
  flags --admin --author-email|-A= --auto --body|-b= --body-file|-F= --delete-branch|-d --disable-auto
  flags --match-head-commit= --merge|-m --rebase|-r --squash|-s --subject|-t=
command pr ready: remote
  flags --undo
command pr reopen: remote
  flags --comment|-c=
command pr revert: remote
  flags --body|-b= --body-file|-F= --draft|-d --title|-t=
command pr review: remote
  flags --approve|-a --body|-b= --body-file|-F= --comment|-c --request-changes|-r
command pr unlock: remote
command pr update-branch: remote
  flags --rebase

command project field-list: read
  flags --format= --jq|-q= --limit|-L= --owner= --template|-t=
command project item-list: read
  flags --field= --field-id= --format= --jq|-q= --limit|-L= --owner= --query= --template|-t=
command project list|ls: read
  flags --closed --format= --jq|-q= --limit|-L= --owner= --template|-t= --web|-w
command project view: read
  flags --format= --jq|-q= --owner= --template|-t= --web|-w
command project close,mark-template: remote
  flags --format= --jq|-q= --owner= --template|-t= --undo
command project copy: remote
  flags --drafts --format= --jq|-q= --source-owner= --target-owner= --template|-t= --title=
command project create: remote
  flags --format= --jq|-q= --owner= --template|-t= --title=
command project edit: remote
  flags --description|-d= --format= --jq|-q= --owner= --readme= --template|-t= --title= --visibility=
command project field-create: remote
  flags --data-type= --format= --jq|-q= --name= --owner= --single-select-options= --template|-t=
command project item-add: remote
  flags --format= --jq|-q= --owner= --template|-t= --url=
command project item-archive: remote
  flags --format= --id= --jq|-q= --owner= --template|-t= --undo
command project item-create: remote
  flags --body= --format= --jq|-q= --owner= --template|-t= --title=
command project item-edit: remote
  flags --body= --clear --date= --field= --field-id= --format= --id= --iteration-id= --jq|-q= --number= --owner=
  flags --project-id= --single-select-option-id= --template|-t= --text= --title= --url= --value|--field
command project link,unlink: remote
  flags --owner= --team|-T=
command project delete: irreversible
  flags --format= --jq|-q= --owner= --template|-t=
command project field-delete: irreversible
  flags --format= --id= --jq|-q= --template|-t=
command project item-delete: irreversible
  flags --format= --id= --jq|-q= --owner= --template|-t=

command release list|ls: read
  flags --exclude-drafts --exclude-pre-releases --jq|-q= --json= --limit|-L= --order|-O= --template|-t=
command release view: read
  flags --jq|-q= --json= --template|-t= --web|-w
command release verify,verify-asset: read
  flags --format= --jq|-q= --template|-t=
command release download: write
  flags --allow-escape-sequences --archive|-A= --clobber --dir|-D= --output|-O= --pattern|-p= --skip-existing
command release create|new: remote
  flags --discussion-category= --draft|-d --fail-on-no-commits --generate-notes --latest --notes|-n= --notes-file|-F=
  flags --notes-from-tag --notes-start-tag= --prerelease|-p --target= --title|-t= --verify-tag
command release edit: remote
  flags --discussion-category= --draft --latest --notes|-n= --notes-file|-F= --prerelease --tag= --target= --title|-t=
  flags --verify-tag
command release upload: remote
  flags --clobber
  when --clobber: irreversible
    why replaces a published asset
command release delete: irreversible
  flags --cleanup-tag --yes|-y
command release delete-asset: irreversible
  flags --yes|-y

command repo list|ls: read
  flags --archived --fork --jq|-q= --json= --language|-l= --limit|-L= --no-archived --source --template|-t= --topic=
  flags --visibility=
command repo view: read
  flags --branch|-b= --jq|-q= --json= --template|-t= --web|-w
command repo read-dir: read
  flags --jq|-q= --json= --ref= --template|-t=
command repo read-file: read
  flags --allow-escape-sequences --clobber --jq|-q= --json= --output|-o= --ref= --template|-t=
command repo clone: write
  flags --no-upstream --upstream-remote-name|-u=
  is any-flags
command repo set-default: write
  flags --unset|-u --view|-v
command repo archive,rename,unarchive: remote
  flags --yes|-y
command repo create|new: remote
  flags --add-readme --clone|-c --description|-d= --disable-issues --disable-wiki --gitignore|-g= --homepage|-h=
  flags --include-all-branches --internal --license|-l= --private --public --push --remote|-r= --source|-s= --team|-t=
  flags --template|-p=
command repo fork: remote
  flags --clone --default-branch-only --fork-name= --org= --remote --remote-name=
command repo edit: remote
  flags --accept-visibility-change-consequences --add-topic= --allow-forking --allow-update-branch --default-branch=
  flags --delete-branch-on-merge --description|-d= --enable-advanced-security --enable-auto-merge --enable-discussions
  flags --enable-issues --enable-merge-commit --enable-projects --enable-rebase-merge --enable-secret-scanning
  flags --enable-secret-scanning-push-protection --enable-squash-merge --enable-wiki --homepage|-h= --remove-topic=
  flags --squash-merge-commit-message= --template --visibility=
  when --visibility=public: irreversible
    why publishes the repository
command repo sync: remote
  flags --branch|-b= --force --source|-s=
  when --force: irreversible
    why resets the branch to its source
command repo delete: irreversible
  flags --yes
  safer archive the repository
command repo autolink list|ls: read
  flags --jq|-q= --json= --template|-t= --web|-w
command repo autolink view: read
  flags --jq|-q= --json= --template|-t=
command repo autolink create|new: remote
  flags --numeric|-n
command repo autolink delete: irreversible
  flags --yes
command repo deploy-key list|ls: read
  flags --jq|-q= --json= --template|-t=
command repo deploy-key add: remote
  flags --allow-write|-w --title|-t=
command repo deploy-key delete: irreversible
command repo gitignore list|ls,view: read
command repo license list|ls: read
command repo license view: read
  flags --web|-w

command ruleset|rs
command ruleset check: read
  flags --default --web|-w
command ruleset list|ls: read
  flags --limit|-L= --org|-o= --parents|-p --web|-w
command ruleset view: read
  flags --org|-o= --parents|-p --web|-w

command run list|ls: read
  flags --all|-a --branch|-b= --commit|-c= --created= --event|-e= --jq|-q= --json= --limit|-L= --status|-s=
  flags --template|-t= --user|-u= --workflow|-w=
command run view: read
  flags --attempt|-a= --exit-status --job|-j= --jq|-q= --json= --log --log-failed --template|-t= --verbose|-v --web|-w
command run watch: read
  flags --compact --exit-status --interval|-i=
command run download: write
  flags --dir|-D= --name|-n= --pattern|-p=
command run cancel: remote
  flags --force
command run rerun: remote
  flags --debug|-d --failed --job|-j=
command run delete: irreversible

command search code: read
  flags --extension= --filename= --jq|-q= --json= --language= --limit|-L= --match= --owner= --size= --template|-t=
  flags --web|-w
command search commits: read
  flags --author= --author-date= --author-email= --author-name= --committer= --committer-date= --committer-email=
  flags --committer-name= --hash= --jq|-q= --json= --limit|-L= --merge --order= --owner= --parent= --sort=
  flags --template|-t= --tree= --visibility= --web|-w
command search issues: read
  flags --app= --archived --assignee= --author= --closed= --commenter= --comments= --created= --include-prs
  flags --interactions= --involves= --jq|-q= --json= --label= --language= --limit|-L= --locked --match= --mentions=
  flags --milestone= --no-assignee --no-label --no-milestone --no-project --order= --owner= --project= --reactions=
  flags --search-type= --sort= --state= --team-mentions= --template|-t= --updated= --visibility= --web|-w
command search prs: read
  flags --app= --archived --assignee= --author= --base|-B= --checks= --closed= --commenter= --comments= --created=
  flags --draft --head|-H= --interactions= --involves= --jq|-q= --json= --label= --language= --limit|-L= --locked
  flags --match= --mentions= --merged --merged-at= --milestone= --no-assignee --no-label --no-milestone --no-project
  flags --order= --owner= --project= --reactions= --review= --review-requested= --reviewed-by= --sort= --state=
  flags --team-mentions= --template|-t= --updated= --visibility= --web|-w
command search repos: read
  flags --archived --created= --followers= --forks= --good-first-issues= --help-wanted-issues= --include-forks= --jq|-q=
  flags --json= --language= --license= --limit|-L= --match= --number-topics= --order= --owner= --size= --sort= --stars=
  flags --template|-t= --topic= --updated= --visibility= --web|-w

command secret list|ls: read
  flags --app|-a= --env|-e= --jq|-q= --json= --org|-o= --template|-t= --user|-u
command secret set: remote
  flags --app|-a= --body|-b= --env|-e= --env-file|-f= --no-repos-selected --no-store --org|-o= --repos|-r= --user|-u
  flags --visibility|-v=
command secret delete|remove: irreversible
  flags --app|-a= --env|-e= --org|-o= --user|-u

command skill|skills
command skill list|ls: read
  flags --agent= --dir= --jq|-q= --json= --scope= --template|-t=
command skill preview|show: read
  flags --allow-hidden-dirs
command skill search: read
  flags --jq|-q= --json= --limit|-L= --owner= --page= --template|-t=
command skill install|add: write
  flags --agent= --all --allow-hidden-dirs --dir= --force|-f --from-local --pin= --scope= --upstream
command skill update: write
  flags --all --dir= --dry-run --force --unpin
command skill publish: irreversible
  flags --dry-run --fix --tag=
  preview --dry-run

command ssh-key list|ls: read
command ssh-key add: remote
  flags --title|-t= --type=
command ssh-key delete: irreversible
  flags --yes|-y

command variable get,list|ls: read
  flags --env|-e= --jq|-q= --json= --org|-o= --template|-t=
command variable set: remote
  flags --body|-b= --env|-e= --env-file|-f= --org|-o= --repos|-r= --visibility|-v=
command variable delete|remove: irreversible
  flags --env|-e= --org|-o=

command workflow list|ls: read
  flags --all|-a --jq|-q= --json= --limit|-L= --template|-t=
command workflow view: read
  flags --ref|-r= --web|-w --yaml|-y
command workflow disable,enable: remote
command workflow run: remote
  flags --field|-F= --json --raw-field|-f= --ref|-r=
