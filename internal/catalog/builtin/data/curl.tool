version 1

tool curl: read
  is any-flags abbreviate
  flags --request|-X= --url= --header|-H= --data|-d= --data-ascii= --data-binary= --data-raw= --data-urlencode= --json=
  flags --form|-F= --form-string= --upload-file|-T=read --get|-G --head|-I --quote|-Q= --config|-K=read --next|-: --help|-h
  flags --output|-o=replace --dump-header|-D=replace --cookie-jar|-c=replace --trace=replace --trace-ascii=replace
  flags --stderr=replace --libcurl=replace --etag-save=replace --remote-name|-O --remote-name-all
  flags --silent|-s --show-error|-S --fail|-f --location|-L --insecure|-k --include|-i --verbose|-v --netrc|-n
  flags --abstract-unix-socket= --alt-svc= --aws-sigv4= --cacert= --capath= --cert|-E= --cert-type= --ciphers=
  flags --connect-timeout= --connect-to= --continue-at|-C= --cookie|-b= --create-file-mode= --crlfile= --curves= --delegation=
  flags --dns-interface= --dns-ipv4-addr= --dns-ipv6-addr= --dns-servers= --doh-url= --egd-file= --engine= --etag-compare=
  flags --expect100-timeout= --ftp-account= --ftp-alternative-to-user= --ftp-method= --ftp-port|-P= --ftp-ssl-ccc-mode=
  flags --happy-eyeballs-timeout-ms= --hostpubmd5= --hostpubsha256= --hsts= --interface= --keepalive-time= --key= --key-type=
  flags --krb= --limit-rate= --local-port= --login-options= --mail-auth= --mail-from= --mail-rcpt= --max-filesize=
  flags --max-redirs= --max-time|-m= --netrc-file= --noproxy= --oauth2-bearer= --output-dir= --parallel-max= --pass=
  flags --pinnedpubkey= --preproxy= --proto= --proto-default= --proto-redir= --proxy|-x= --proxy-cacert= --proxy-capath=
  flags --proxy-cert= --proxy-cert-type= --proxy-ciphers= --proxy-crlfile= --proxy-header= --proxy-key= --proxy-key-type=
  flags --proxy-pass= --proxy-pinnedpubkey= --proxy-service-name= --proxy-tls13-ciphers= --proxy-tlsauthtype=
  flags --proxy-tlspassword= --proxy-tlsuser= --proxy-user|-U= --proxy1.0= --pubkey= --random-file= --range|-r= --rate=
  flags --referer|-e= --request-target= --resolve= --retry= --retry-delay= --retry-max-time= --sasl-authzid= --service-name=
  flags --socks4= --socks4a= --socks5= --socks5-gssapi-service= --socks5-hostname= --speed-limit|-Y= --speed-time|-y=
  flags --telnet-option|-t= --tftp-blksize= --time-cond|-z= --tls-max= --tls13-ciphers= --tlsauthtype= --tlspassword=
  flags --tlsuser= --unix-socket= --url-query= --user|-u= --user-agent|-A= --write-out|-w=
  special curl
  when --config: opaque
    why takes its request from a file
    safer put the options on the command line
