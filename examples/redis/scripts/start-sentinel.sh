set -eu
. /etc/redis-scripts/common.sh

current=$(current_primary)
epoch=${current% *}
primary=${current#* }

# Sentinel records failovers in this file, so it lives on the volume. The ID is fixed: under a new
# one, the others would count this Sentinel twice. It announces its IP address, since the others would look a name
# up for each of its greetings, and do nothing else meanwhile.
cat >/data/sentinel.conf.new <<CONFIG
bind 0.0.0.0
dir /data
requirepass $quoted_password
sentinel myid $(echo "$ADDRESS" | sha1sum | cut -c 1-40)
sentinel resolve-hostnames yes
sentinel announce-hostnames yes
sentinel monitor main $primary 6379 2
sentinel config-epoch main $epoch
sentinel auth-pass main $quoted_password
sentinel down-after-milliseconds main 5000
sentinel failover-timeout main 15000
CONFIG

# Left to itself, Sentinel can take 10 seconds to find a replica, and a failover before then would leave that one behind.
for node in $(all_but "$primary"); do
	echo "sentinel known-replica main $node 6379" >>/data/sentinel.conf.new
done

mv /data/sentinel.conf.new /data/sentinel.conf
exec redis-sentinel /data/sentinel.conf
