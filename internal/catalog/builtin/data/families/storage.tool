version 1

tool rclone
  is remote any-flags
  flags --config= --dry-run|-n --verbose|-v --quiet|-q --progress|-P --interactive|-i --include= --exclude= --filter|-f=
  flags --include-from= --exclude-from= --filter-from= --files-from= --transfers= --checkers= --bwlimit= --log-file=
  flags --log-level= --max-age= --min-age= --max-size= --min-size= --max-depth= --backup-dir= --stats= -h
  preview --dry-run -h
  verbs
command about,checksum,cryptcheck,hashsum,listremotes,lsd,lsf,lsjson,lsl,md5sum,ncdu,obscure,sha1sum,size: read
command config: write
command copy,copyto: remote
  when $2 !$2=*:*: write
command sync: irreversible
  why deletes from the destination what the source lacks
  safer use rclone copy, or add --dry-run
command move,moveto: remote
  when $1=*:* !$2=*:*: irreversible
    why deletes the files from the remote
command bisync,mkdir,rmdir,rmdirs,touch: remote
command cleanup,dedupe,delete,deletefile,purge: irreversible

tool mc,mcli
  is remote any-flags
  flags --config-dir|-C= --json --quiet|-q --insecure --debug --dry-run|--fake
  preview --dry-run
  verbs
command du,ready: read
command alias: write
command cp: remote
command find: read
  is flags-first
  when operand=--exec: opaque
command mirror: remote
  flags --remove --overwrite
  when --remove: irreversible

tool s3cmd,s5cmd,b2,azcopy
  is remote any-flags
  flags --config|-c= --endpoint-url= --profile= --dry-run|-n --recursive|-r
  preview --dry-run
  verbs
command du,la: read
command multidel: irreversible
command sync: remote
  flags --delete-removed|--delete --delete-destination=?
  when --delete-removed|--delete-destination: irreversible

tool restic,rustic
  is remote any-flags
  flags --repo|-r= --repository-file= --password-file|-p= --password-command=code:shell --cache-dir= --cacert= --option|-o=
  flags --compression= --limit-download= --limit-upload= --retry-lock= --json --no-lock --quiet|-q --verbose|-v=? --dry-run|-n -h
  preview --dry-run -h
  verbs
command dump,features,snapshots: read
command cache,generate,mount: write
command restore: write
  flags --target|-t=write --delete
  when --delete: irreversible
command forget,prune: irreversible
  why deletes backups
  safer add --dry-run
command rewrite: remote
  flags --forget
  when --forget: irreversible

tool borg,borgmatic
  is remote any-flags
  flags --repo|-r= --remote-path= --rsh= --lock-wait= --verbose|-v --progress|-p --dry-run|-n -h
  preview --dry-run -h
  verbs
command extract,mount,umount,export-tar: write
command check: read
  flags --repair
  when --repair: irreversible
command compact,recreate: irreversible

tool kopia,duplicity,pgbackrest,wal-g,barman
  is remote any-flags
  flags --stanza= --dry-run
  preview --dry-run
  verbs
command expire: irreversible

# Cluster storage and snapshots

tool ceph,rbd,rados,gluster,radosgw-admin
  is remote any-flags
  flags --cluster= --conf|-c= --pool|-p= --id= --format= -s
  verbs

tool hdfs,hadoop: remote
  is single-dash
  flags -rm -rmr -expunge -truncate -format -ls -cat -du -df -tail -head -count -stat
  when -ls|-cat|-du|-df|-tail|-head|-count|-stat: write
  when -rm|-rmr|-expunge|-truncate|-format: irreversible
    why deletes files in the cluster

tool snapper,timeshift: write
  flags --config|-c= --delete --delete-all
  when $1=delete|remove|rm|undochange: irreversible
  when --delete|--delete-all: irreversible

tool dvc: write
  flags --dry --force|-f
  preview --dry
  when $1=push: remote
  when $1=gc|destroy: irreversible
    why deletes versions of the data
  when $1=checkout|pull --force: irreversible
    why discards unsaved data
