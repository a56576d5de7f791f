version 1

tool wget: read
  is any-flags abbreviate
  flags --method= --post-data= --post-file= --body-data= --body-file= --header= --spider --output-document|-O=replace
  flags --output-file|-o=replace --append-output|-a=write --directory-prefix|-P=write --input-file|-i=read --execute|-e=
  flags --user= --password= --user-agent|-U= --tries|-t= --timeout|-T= --wait|-w= --level|-l= --accept|-A= --reject|-R=
  special wget
  when --execute=*method*|*post*: opaque

tool http,https,xh,xhs: read
  is any-flags
  flags --auth|-a= --auth-type|-A= --output|-o=replace --print|-p= --session= --verify= --timeout= --pretty= --raw= --proxy=
  flags --ignore-stdin|-I --offline --download|-d
  preview --offline
  special httpie
  when --download: write
