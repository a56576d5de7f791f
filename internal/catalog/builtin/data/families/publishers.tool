version 1

tool twine
  is remote any-flags
  flags -h
  preview -h
command check: read
command upload: irreversible
  why publishes a version, whose number can never be used again

tool goreleaser: irreversible
  why publishes a release
  safer add --snapshot
  is any-flags
  flags --snapshot --skip= --skip-publish --config|-f= --version|-v -h
  preview -h --version
  when $1=check|healthcheck|jsonschema|schema|completion|help: read
  when $1=build|b|init|i|changelog: write
  when --snapshot|--skip-publish: write
  when --skip=*publish*: write

tool semantic-release,release-it,np,cargo-release,jreleaser: irreversible
  why publishes a release
  safer add --dry-run
  is any-flags
  flags --dry-run|-d|--noop|--preview --version -h
  preview --dry-run --version -h

tool lerna,changeset,vsce,ovsx,jsr,flit,maturin,nuget,pod,luarocks,cabal,dart,flutter: write
  flags --dry-run
  when $1=publish|unpublish|upload|push|delete !--dry-run: irreversible
    why publishes or withdraws a version for good
  when $1=trunk|pub $2=push|delete|publish !--dry-run: irreversible
    why publishes or withdraws a version for good

tool fastlane: write
  when operand=deliver|pilot|supply|release|deploy|beta|upload_to_*: remote
  when operand=nuke|match_nuke: irreversible
