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

tool nano,emacs,code,open,xdg-open: write

tool tee: read
  is any-flags
  flags --append|-a
  operands replace...
  when --append: read write...

tool sponge: read
  operands write

# The long flags that leave a read a read, from each program's --help.

tool cat
  inert number number-nonblank show-all show-ends show-nonprinting show-tabs squeeze-blank version

tool ls
  inert all almost-all author block-size classify color context dereference dereference-command-line
  inert dereference-command-line-symlink-to-dir directory dired escape file-type format full-time group-directories-first hide
  inert hide-control-chars human-readable hyperlink ignore ignore-backups indicator-style inode kibibytes literal no-group numeric-uid-gid
  inert quote-name quoting-style recursive reverse show-control-chars si size sort tabsize time time-style version width zero

tool head
  inert bytes lines quiet silent verbose version zero-terminated

tool tail
  inert bytes follow lines max-unchanged-stats pid quiet retry silent sleep-interval verbose version zero-terminated

tool wc
  inert bytes chars files0-from lines max-line-length version words

tool cut
  inert bytes characters complement delimiter fields only-delimited output-delimiter version zero-terminated

tool sort
  inert batch-size buffer-size check debug dictionary-order field-separator files0-from general-numeric-sort human-numeric-sort
  inert ignore-case ignore-leading-blanks ignore-nonprinting key merge month-sort numeric-sort parallel random-sort random-source reverse
  inert sort stable temporary-directory unique version version-sort zero-terminated

tool uniq
  inert all-repeated check-chars count group ignore-case repeated skip-chars skip-fields unique version zero-terminated

tool diff
  inert brief color context ed exclude exclude-from expand-tabs from-file horizon-lines ifdef ignore-all-space ignore-blank-lines
  inert ignore-case ignore-file-name-case ignore-matching-lines ignore-space-change ignore-tab-expansion ignore-trailing-space initial-tab
  inert label left-column line-format minimal new-file no-dereference normal paginate palette rcs recursive report-identical-files
  inert show-c-function show-function-line side-by-side speed-large-files starting-file strip-trailing-cr suppress-blank-empty
  inert suppress-common-lines tabsize text to-file unidirectional-new-file unified version width

tool du
  inert all apparent-size block-size bytes count-links dereference dereference-args exclude exclude-from files0-from human-readable inodes
  inert max-depth null one-file-system separate-dirs si summarize threshold time time-style total version

tool df
  inert all block-size exclude-type human-readable inodes local portability print-type si sync total type version

tool stat
  inert cached dereference file-system format printf terse version

tool grep,egrep,fgrep
  inert after-context basic-regexp before-context binary binary-files byte-offset color colour context count dereference-recursive devices
  inert directories exclude exclude-dir exclude-from extended-regexp file files-with-matches files-without-match fixed-strings
  inert group-separator ignore-case include initial-tab invert-match label line-buffered line-number line-regexp max-count no-filename
  inert no-messages null null-data only-matching perl-regexp quiet recursive regexp silent text version with-filename word-regexp

tool rg
  inert after-context auto-hybrid-regex before-context binary block-buffered byte-offset case-sensitive color colors column context
  inert context-separator count count-matches crlf debug dfa-size-limit encoding engine field-context-separator field-match-separator file
  inert files files-with-matches files-without-match fixed-strings follow glob glob-case-insensitive heading hidden iglob ignore
  inert ignore-case ignore-dot ignore-exclude ignore-file ignore-file-case-insensitive ignore-files ignore-global ignore-messages
  inert ignore-parent ignore-vcs include-zero invert-match json line-buffered line-number line-regexp max-columns max-columns-preview
  inert max-count max-depth max-filesize messages mmap multiline multiline-dotall no-config no-filename no-pre null null-data
  inert one-file-system only-matching passthru path-separator pcre2 pcre2-unicode pcre2-version pre-glob pretty print0 quiet
  inert regex-size-limit regexp replace require-git search-zip smart-case sort sortr stats text threads trace trim type type-add
  inert type-clear type-list type-not unicode unrestricted version vimgrep with-filename word-regexp

tool jq
  inert arg argjson args ascii-output color-output compact-output exit-status join-output jsonargs monochrome-output null-input raw-input
  inert raw-output raw-output0 rawfile seq slurp slurpfile sort-keys stream tab unbuffered

tool file
  inert apple brief checking-printout debug dereference exclude exclude-quiet extension files-from keep-going list magic-file mime
  inert mime-encoding mime-type no-buffer no-pad no-sandbox parameter preserve-date print0 raw separator special-files uncompress
  inert uncompress-noreport version
