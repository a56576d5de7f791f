version 1

tool rm|grm: write
  is abbreviate
  flags --recursive|-r|-R --force|-f -i -I --interactive=? --dir|-d --verbose|-v --one-file-system --no-preserve-root --preserve-root=?
  operands remove...
  when --recursive: write destroy...

tool unlink: write
  operands remove...

tool rimraf,del-cli: write
  operands destroy...

tool shx: read
  operands argv

tool shred|gshred,srm,wipe: write
  flags --iterations|-n= --size|-s= --random-source= --remove=? -u --zero|-z --force|-f --verbose|-v
  operands shred...

tool truncate: write
  is abbreviate
  flags --size|-s= --reference|-r=read --no-create|-c
  operands remove...
  when --size=+*|>*: write write...
  when --size=*k|*m|*g|*b: write replace...

tool mkdir,rmdir,touch,mkfifo,fallocate,trash,trash-put: write
  flags --mode|-m= --date|-d= --reference|-r= -t= --length|-l=
  operands write...

tool mktemp,link,rename,chattr,setfacl,xattr,strip: write

tool trash-empty: irreversible
  why deletes what the trash still held

tool cp|gcp,mv|gmv,ln: write
  is abbreviate
  flags --target-directory|-t= --no-target-directory|-T --suffix|-S= --no-clobber|-n --backup=? -b --force|-f
  special copy

tool install: write
  flags --target-directory|-t= --no-target-directory|-T --suffix|-S= --backup=? -b --directory|-d --mode|-m= --owner|-o= --group|-g=
  special copy

tool chmod: write
  is abbreviate
  flags --recursive|-R --reference= -r -w -x -X -s -t
  operands text write...
  when -r|-w|-x|-X|-s|-t|--reference: write write...
  special permissions

tool chown,chgrp: write
  is abbreviate
  flags --recursive|-R --reference=
  operands text write...
  when --reference: write write...
  special permissions

tool dd: read
  special dd

tool find|gfind|bfs: read
  is any-flags single-dash no-help
  special find

tool fd|fdfind: read
  is any-flags
  flags --extension|-e= --type|-t= --exclude|-E= --max-depth|-d= --size|-S= --changed-within= --changed-before=
  flags --exec|-x=argv --exec-batch|-X=argv
  special fd

tool tar|gtar|bsdtar: read
  is any-flags abbreviate
  flags --file|-f= --directory|-C= --list|-t --diff|--compare|-d --extract|--get|-x --create|-c --remove-files --exclude=
  flags --files-from|-T=read --exclude-from|-X=read --to-command=code:shell --use-compress-program|-I=code:shell
  flags --checkpoint=? --checkpoint-action= --info-script|-F=code:shell --rsh-command=code:shell
  special tar

tool gzip,gunzip,pigz,bzip2,bunzip2,xz,unxz,zstd,unzstd,lz4: write
  is any-flags
  flags --stdout|-c --list|-l --test|-t
  when --stdout|--list|--test: read read...

tool zip: write
  flags --move|-m
  when --move: write write destroy...

tool unzip: write
  flags -l -t -p -v -Z -d=write
  when -l|-t|-p|-v|-Z: read

tool rsync: read
  spawns ssh
  is any-flags
  flags --dry-run|-n --list-only --delete|--del --delete-before --delete-during --delete-delay --delete-after --delete-excluded
  flags --remove-source-files --rsh|-e= --rsync-path= --exclude= --include= --filter|-f= --exclude-from=read --include-from=read
  flags --files-from=read --log-file=write --link-dest= --backup-dir= --chmod= --chown= --bwlimit= --port= --timeout= --info=
  flags --temp-dir|-T= --block-size|-B= --remote-option|-M= --max-size= --min-size= --password-file=read
  preview --dry-run --list-only
  special transfer

tool scp: write
  spawns ssh
  flags -P= -i= -o= -F= -J= -l= -c= -S=
  special transfer

tool sftp,ftp,lftp,telnet,nc|ncat|netcat,socat: remote
  why can send anything to another machine
  spawns ssh
  flags -z -w= -e=code:shell -c=
  when -z !-e: read
  when -c=*rm*: opaque

tool mail,mailx,sendmail,mutt,msmtp: remote
  why sends mail

# PowerShell's text is read as shell text, which is near enough for a plain command.
tool remove-item: write
  is single-dash abbreviate
  flags -Recurse|-recurse|-r -Force|-force -WhatIf|-whatif -Path|-path|-LiteralPath=destroy
  preview -WhatIf
  operands remove...
  when -Recurse: write destroy...
