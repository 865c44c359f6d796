package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

func checkContainerPorts(container input, hostNetwork bool, hostPorts map[string]bool) {
	names, numbers := map[string]bool{}, map[string]bool{}
	for _, port := range container.field("ports").items() {
		name := port.field("name").optional()
		name.valid("port name", validation.IsValidPortName)
		name.unique(names, "give each port its own name")
		number := port.field("containerPort").required("give the port's number")
		checkPortNumber(number)
		checkProtocol(port.field("protocol"))
		checkPortIsFree(number, port, "", numbers)

		hostPort := port.field("hostPort").nonZero()
		checkPortNumber(hostPort)
		if hostNetwork && hostPort.IsNumber() && number.IsNumber() && hostPort.AsNumber() != number.AsNumber() {
			hostPort.fail("must equal containerPort when hostNetwork is true: remove it")
		}
		if hostNetwork && hostPort.IsNull() {
			hostPort = number
		}
		checkPortIsFree(hostPort, port, port.field("hostIP").text(), hostPorts)
	}
}

// AsPort makes a number of a port that is written as digits in quotes. No port has such a name, and HCL turns a number into text
// where a name stands beside it.
func AsPort(port property.Value) property.Value {
	if number, err := strconv.ParseUint(tree.Text(port), 10, 31); err == nil {
		return property.WithGoValue(port, float64(number))
	}
	return port
}

func checkPortNumber(port input) { port.between(1, 65535) }

// checkPortReference checks a port that is given by its number or by its name.
func checkPortReference(port input) {
	checkPortNumber(port)
	port.valid("port name", validation.IsValidPortName)
}

// lacksNamedPort says whether a port is given by a valid name that the container is known not to have.
func lacksNamedPort(container, port input) bool {
	ports := container.field("ports")
	named := func(other input) bool { return other.field("name").text() == port.text() }
	return port.IsString() && validation.IsValidPortName(port.text()) == nil && !ports.HasComputed() && !slices.ContainsFunc(ports.items(), named)
}

func checkProtocol(protocol input) { protocol.optional().oneOf("TCP", "UDP", "SCTP") }

// checkPortIsFree refuses a number that an earlier port has taken for the same protocol and address.
func checkPortIsFree(number, port input, address string, taken map[string]bool) {
	if !number.IsNumber() || port.HasComputed() {
		return
	}
	key := fmt.Sprint(address, "/", cmp.Or(port.field("protocol").text(), "TCP"), "/", number.AsNumber())
	if taken[key] {
		number.fail("%s is used twice with one protocol: remove one, or change it", number)
	}
	taken[key] = true
}
