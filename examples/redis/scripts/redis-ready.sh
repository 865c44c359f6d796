# A replica is ready once it has synced, and a primary once a replica has.
set -eu
. /etc/redis-scripts/common.sh

ask_redis info replication | grep -E '^master_link_status:up|^slave[0-9]+:.*state=online'
