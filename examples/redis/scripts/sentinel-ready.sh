# Ready means able to fail over: it has a quorum, and knows a replica to promote.
set -eu
. /etc/redis-scripts/common.sh

ask_sentinel "$ADDRESS" ckquorum main
[ "$(sentinel_field "$ADDRESS" num-slaves)" -ge 1 ]
