set -eu
. /etc/redis-scripts/common.sh

# A replica that has had no link since it started shows -1 seconds.
a_peer_has_synced() {
	for peer in $(peers); do redis-cli -h "$peer" -t 2 info replication; done |
		grep -Eq '^master_link_(status:up|down_since_seconds:[0-9])'
}

# A primary that resumed could acknowledge writes while the Sentinels, who have missed it, promote a replica that lacks them.
# So it waits to be replaced, unless no replica can take over.
deadline=$(($(date +%s) + 60))
while
	primary=$(current_primary | cut -d ' ' -f 2)
	[ "$primary" = "$ADDRESS" ] && [ "$(date +%s)" -lt "$deadline" ] && a_peer_has_synced
do sleep 1; done

role="replicaof $primary 6379"
if [ "$primary" = "$ADDRESS" ]; then role=; fi

# A primary that is cut off from both replicas refuses writes, which a failover would discard.
exec redis-server - <<CONFIG
include /etc/redis/redis.conf
bind 0.0.0.0
dir /data
appendonly yes
min-replicas-to-write 1
repl-diskless-sync-delay 0
maxmemory 768mb
requirepass $quoted_password
masterauth $quoted_password
replica-announce-ip $ADDRESS
$role
CONFIG
