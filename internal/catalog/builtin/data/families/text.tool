version 1

# Programs that only read, whatever their flags.

tool cat|gcat,tac,nl,rev,wc,md5sum,md5,sha1sum,sha224sum,sha256sum,sha384sum,sha512sum,shasum,b2sum,b3sum,cksum,sum,strings,hexdump,hd,od,zcat,bzcat,xzcat,zstdcat,lz4cat,more,zmore,zless,bat|batcat,cmp,comm,colordiff,delta,difft,sdiff,diff3,zdiff,basenc,base32,expand,unexpand,tsort,glow: read
  is any-flags
  operands read...
