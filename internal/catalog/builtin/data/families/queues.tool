version 1

# Kafka's tools take their verb as a flag.
tool kafka-topics,kafka-topics.sh,kafka-configs,kafka-configs.sh,kafka-acls,kafka-acls.sh: remote
  is remote any-flags
  flags --bootstrap-server= --zookeeper= --command-config= --topic= --list --describe --create --alter --add --delete --remove
  when --list|--describe !--create !--alter !--add: read
  when --delete|--remove: irreversible

tool kafka-consumer-groups,kafka-consumer-groups.sh: remote
  is remote any-flags
  flags --bootstrap-server= --command-config= --group= --topic= --list --describe --delete --delete-offsets --reset-offsets
  flags --execute --dry-run
  when --list|--describe: read
  when --reset-offsets !--execute: read
  when --reset-offsets --execute: irreversible
    why loses the group's place in its topics
  when --delete|--delete-offsets: irreversible

tool kafka-delete-records,kafka-delete-records.sh,kafka-streams-application-reset,kafka-streams-application-reset.sh: irreversible
  flags --dry-run
  preview --dry-run

tool kafka-console-consumer,kafka-console-consumer.sh,kafka-get-offsets,kafka-get-offsets.sh,kafka-log-dirs,kafka-log-dirs.sh: read
  is any-flags

tool kafka-console-producer,kafka-console-producer.sh: remote

tool kcat,kafkacat: remote
  is any-flags
  flags -b= -t= -X= -C -L -Q -P -G= -o= -f= -p= -c= -K=
  when -C|-L|-Q|-G !-P: read

tool rabbitmqctl,rabbitmqadmin
  is remote any-flags
  flags --node|-n= --vhost|-p|-V= --host|-H= --username|-u= --password= --quiet|-q
  verbs 1
command environment,report: read
command reset,force_reset,forget_cluster_node: irreversible

tool celery: write
  flags --app|-A= --broker|-b=
  when $1=inspect|status|report: read
  when $1=purge: irreversible
    why drops every waiting task

tool nodetool
  is remote any-flags
  flags --host|-h= --port|-p= --username|-u=
  verbs 1
command describecluster,ring,tablestats,tpstats: read
command assassinate,clearsnapshot,removenode,truncatehints: irreversible
