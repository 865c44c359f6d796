package naming

// NodeRole is the value of a network's role label.
const NodeRole = "node"

// Keys says which keys a network's three labels have. Its value is their prefix.
type Keys string

// The kinds of keys. Prefixed is for pods that use the Plain ones themselves.
const (
	Plain    Keys = ""
	Prefixed Keys = "nodenetwork/"
)

// AllKeys is for whoever looks for networks of either kind.
var AllKeys = []Keys{Plain, Prefixed}

// KeysOf tells the kind from an object's labels. One that has both is Prefixed, since the plain labels are then the user's.
func KeysOf(labels map[string]string) Keys {
	if _, has := labels[Prefixed.Network()]; has {
		return Prefixed
	}
	return Plain
}

// NetworkOf names the network that an object's labels put it in, or none.
func NetworkOf(labels map[string]string) string { return labels[KeysOf(labels).Network()] }

// InstanceOf names the instance that an object's labels put it in, or none.
func InstanceOf(labels map[string]string) string { return labels[KeysOf(labels).Instance()] }

// Role is the key of the label whose value is NodeRole.
func (k Keys) Role() string { return string(k) + "role" }

// Network is the key of the label that names the network.
func (k Keys) Network() string { return string(k) + "network" }

// Instance is the key of the label that names the instance.
func (k Keys) Instance() string { return string(k) + "instance" }

// All lists the three keys.
func (k Keys) All() []string { return []string{k.Role(), k.Network(), k.Instance()} }

// Selector selects the nodes of a network.
func (k Keys) Selector(network string) map[string]string {
	return map[string]string{k.Role(): NodeRole, k.Network(): network}
}

// InstanceSelector selects the nodes of one instance.
func (k Keys) InstanceSelector(network, instance string) map[string]string {
	selector := k.Selector(network)
	selector[k.Instance()] = instance
	return selector
}
