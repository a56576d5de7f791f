version 1

# Programs that only read, whatever their flags.

tool cat|gcat,tac,nl,rev,wc,md5sum,md5,sha1sum,sha224sum,sha256sum,sha384sum,sha512sum,shasum,b2sum,b3sum,cksum,sum,strings,hexdump,hd,od,zcat,bzcat,xzcat,zstdcat,lz4cat,more,zmore,zless,bat|batcat,cmp,comm,diff,colordiff,delta,difft,diff3,zdiff,base64,base32,basenc,expand,unexpand,tsort,glow,paste,join,fold,fmt,pr,column,look,nm,objdump,readelf,size,otool,zipinfo,pdfinfo,identify,ffprobe,mediainfo,cloc,tokei,scc,shellcheck,hadolint,yamllint,actionlint: read
  is any-flags
  operands read...

tool head,tail: read
  is any-flags
  flags --lines|-n= --bytes|-c=
  operands read...

tool cut: read
  is any-flags
  flags --delimiter|-d= --fields|-f= --characters|-c= --bytes|-b=
  operands read...

tool ls,dir,vdir,eza|exa,lsd,stat,du,dust,ncdu,df,duf,readlink,realpath,basename,dirname,pathchk,namei,lsattr,getfacl,locate,mdfind,which,whereis,whatis,apropos,tldr,info,pwd,echo,printf,true,false,yes,seq,expr,test,[,sleep,tr,numfmt,factor,bc,dc,cal,units,uuidgen,envsubst,tput,clear,tty,getopt,printenv,locale,getconf,sync,pbpaste: read
  is any-flags

tool grep,egrep,fgrep,rgrep,zgrep,bzgrep,xzgrep,ggrep,ag,ack: read
  is any-flags
  flags --regexp|-e= --file|-f=read --max-count|-m= --after-context|-A= --before-context|-B= --context|-C=
  flags --include= --exclude= --exclude-dir= --pager=code:shell
  operands text read...
  when --regexp|--file: read read...

tool rg: read
  is any-flags
  flags --regexp|-e= --file|-f=read --max-count|-m= --after-context|-A= --before-context|-B= --context|-C= --glob|-g= --iglob=
  flags --type|-t= --type-not|-T= --replace|-r= --max-depth|-d= --max-columns|-M= --pre=code:shell --hostname-bin=code:shell --files
  operands text read...
  when --regexp|--file|--files: read read...

tool jq,gojq,jaq: read
  is any-flags
  flags --arg== --argjson== --slurpfile==read --rawfile==read --indent= --from-file|-f
  operands text read...

tool yq: read
  is any-flags
  flags --inplace|--in-place|-i --split-exp|-s= --output-format|-o= --input-format|-p=
  when --inplace|--split-exp: write

tool sort: read
  is any-flags abbreviate
  flags --output|-o=write --compress-program=code:shell --key|-k= --field-separator|-t= --buffer-size|-S= --temporary-directory|-T=
  operands read...

tool uniq,xxd: read
  is any-flags
  flags -f= -s= -w= -l= -g=
  operands read replace

tool shuf,iconv,tree,sdiff,less: read
  is any-flags
  flags --output|-o=replace

tool xmllint: read
  is any-flags single-dash
  flags --output|-o=replace

tool file: read
  is any-flags
  when -C|--compile: write

tool man: read
  is any-flags
  flags --pager|-P=code:shell --html|-H=?code:shell

tool sed|gsed: read
  is abbreviate
  flags --expression|-e= --file|-f=read --in-place|-i|-I=? --quiet|--silent|-n --regexp-extended|-E|-r --separate|-s --line-length|-l=
  flags --null-data|-z --unbuffered|-u --posix --debug --sandbox --follow-symlinks
  special sed

tool awk|gawk|mawk|nawk: read
  is flags-first
  flags --field-separator|-F= --assign|-v= --file|-f=read --source|-e= --include|-i= --posix --csv -W=
  special awk

# Programs that print or edit text and never run their operands.

tool sd,patch,dos2unix,unix2dos,split,csplit,prettier,black,isort,gofmt,goimports,rustfmt,clang-format,shfmt,eslint,tsc,ruff,mypy,flake8,pylint,golangci-lint,staticcheck,biome,ast-grep,semgrep,ctags,pandoc,pbcopy,logger,say,notify-send: write

tool vi,vim,nvim,nano,emacs,code,open,xdg-open: write

tool tee: read
  is any-flags
  flags --append|-a
  operands replace...
  when --append: read write...

tool sponge: read
  operands write
