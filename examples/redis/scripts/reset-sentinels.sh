# A Sentinel never forgets a node by itself, and would go on counting the one that has left towards a majority.
# Each is reset only once the one before it has found the others again.
set -eu
. /etc/redis-scripts/common.sh

others=$(replicas_of "$(primary_by "$ADDRESS")")

knows_the_others() { # NODE
	[ "$(ask_sentinel "$1" master main | sed -En '/^num-(slaves|other-sentinels)$/{n;p;}' | sort -u)" = "$others" ]
}

for node in $NODES; do
	# NODES may still list nodes that have left.
	ask_sentinel "$node" myid >/dev/null 2>&1 || continue
	knows_the_others "$node" || ask_sentinel "$node" reset main
	tries=30
	until knows_the_others "$node"; do
		[ $((tries -= 1)) -gt 0 ] || { echo "$node has not found the $others others" && exit 1; }
		sleep 2
	done
done
