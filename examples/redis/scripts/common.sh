# Shared by the other scripts. ADDRESS is this node's address, and NODES lists every node's.
REDISCLI_AUTH=$(cat /etc/redis-auth/password)
export REDISCLI_AUTH
quoted_password=\"$(sed 's/[\\"]/\\&/g' /etc/redis-auth/password)\"

ask_redis() { redis-cli -h "$ADDRESS" -t 2 "$@"; }

ask_sentinel() { # NODE ARGUMENT...
	sentinel=$1
	shift
	redis-cli -h "$sentinel" -p 26379 -t 2 -e sentinel "$@"
}

epoch_by() { ask_sentinel "$1" master main | sed -n '/^config-epoch$/{n;p;}'; } # NODE

primary_by() { ask_sentinel "$1" get-master-addr-by-name main | head -n 1; } # NODE

replicas_of() { redis-cli -h "$1" -t 2 -e info replication | grep -c 'state=online' || true; } # NODE

all_but() { for node in $NODES; do [ "$node" = "$1" ] || echo "$node"; done; } # NODE

peers() { all_but "$ADDRESS"; }

# Prints "EPOCH ADDRESS". Each failover raises the epoch, so the highest is the latest word.
current_primary() {
	{
		echo "0 ${NODES%% *}"
		if [ -f /data/sentinel.conf ]; then
			awk '$2 == "monitor" { node = $4 } $2 == "config-epoch" { epoch = $4 } END { print epoch, node }' /data/sentinel.conf
		fi
		for peer in $(peers); do
			epoch=$(epoch_by "$peer")
			primary=$(primary_by "$peer")
			if [ -n "$epoch" ] && [ -n "$primary" ]; then echo "$epoch $primary"; fi
		done
	} | sort -n | tail -n 1
}
