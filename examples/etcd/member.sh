# Runs an etcdctl command on the member of a name, which etcdctl knows only by its ID. Usage: member.sh NAME COMMAND...
set -eu
wanted=$1
shift
members=$(etcdctl member list)

while IFS=', ' read -r id _ name _; do
	if [ "$name" = "$wanted" ]; then exec etcdctl "$@" "$id"; fi
done <<MEMBERS
$members
MEMBERS

# A step may run twice, so this is no error.
echo "$wanted is not a member"
