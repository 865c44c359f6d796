# The primary has a replica promoted, and acknowledges no write that the replica lacks.
set -eu
. /etc/redis-scripts/common.sh

replicas=$(replicas_of "$ADDRESS")
deadline=$(($(date +%s) + 30))
trap 'ask_redis client unpause' EXIT

# WAIT covers only what precedes this connection's last write, hence the PUBLISH.
ask_redis <<COMMANDS
multi
publish hand-over $ADDRESS
client pause 60000 write
exec
wait $replicas 5000
COMMANDS
ask_sentinel "$ADDRESS" failover main

primary=$ADDRESS
while [ "${primary:-$ADDRESS}" = "$ADDRESS" ]; do
	[ "$(date +%s)" -lt "$deadline" ] || { echo "no replica was promoted" && exit 1; }
	sleep 0.1
	primary=$(primary_by "$ADDRESS")
done

# The Sentinels would take some seconds more to demote this node, and its clients would wait for that.
ask_redis <<COMMANDS
replicaof $primary 6379
client kill type normal
COMMANDS
