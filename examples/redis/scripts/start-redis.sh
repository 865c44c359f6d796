set -eu
. /etc/redis-scripts/common.sh

primary=$(current_primary | cut -d ' ' -f 2)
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
