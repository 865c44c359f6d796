# Before a primary stops, it has a replica promoted, and acknowledges no write that the replica lacks.
set -eu
. /etc/redis-scripts/common.sh

[ "$(ask_redis role | head -n 1)" = master ] || exit 0

# WAIT covers only what precedes this connection's last write, hence the PUBLISH.
ask_redis <<COMMANDS
multi
publish hand-over $ADDRESS
client pause 60000 write
exec
wait $(peers | wc -l) 5000
COMMANDS

# This pod's Sentinel is stopping too, so another one leads. The pod's grace period bounds the wait.
while :; do
	for peer in $(peers); do
		primary=$(primary_by "$peer")
		if [ -n "$primary" ] && [ "$primary" != "$ADDRESS" ]; then exit 0; fi
	done
	for peer in $(peers); do
		case $(ask_sentinel "$peer" failover main 2>&1) in OK | INPROG*) break ;; esac
	done
	sleep 1
done
