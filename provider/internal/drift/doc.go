// Package drift compares what Pulumi has saved of an object with what the cluster holds, by who wrote which field. It is pure.
//
// Other owners are settled before the provider's write. drift.OthersOf holds each other field manager's fields against the program, and
// the checks refuse a contradiction. A hook then rewrites managedFields, so that the provider owns all that it sets or removes, and meets
// no conflict. It also renames kubectl's managers to by-kubectl…, since the provider would take their fields and remove those that the
// program lacks.
package drift
