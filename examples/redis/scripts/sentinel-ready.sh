# A Sentinel is ready once it sees enough others to fail over.
set -eu
. /etc/redis-scripts/common.sh

ask_sentinel "$ADDRESS" ckquorum main
