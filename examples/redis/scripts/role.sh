set -eu
. /etc/redis-scripts/common.sh

ask_redis -e role
