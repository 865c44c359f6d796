package report

import (
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// ofClients words what becomes of the client Services.
func ofClients(f finding.Finding) string {
	services := List(f.Names)
	switch f.Kind {
	case finding.ServicesSelectNoNode:
		return "These Services select no node, so their clients reach none: " + services + ". Check their selectors and target ports against the template, unless the nodes label their pods as they run."
	case finding.ServicesAreEmpty:
		return "These Services have no Ready node now: " + services + "."
	case finding.ServicesEndEmpty:
		return "Clients are cut off: these Services are left with no Ready node, since those that they select are held back until a later update: " + services + "."
	case finding.ServicesLoseLastNode:
		return "Clients are cut off: " + List(each(f.Items, gap)) + ". Only a second node behind the Service would avoid that."
	case finding.ServicesPause:
		return "These Services are for one node each, and have none while it restarts: " + services + "."
	case finding.ServicesMoveLater:
		return "The edit of these Services waits until a node that it leads to is up: " + services + "."
	case finding.ServicesStay:
		return "These Services stay as they are, since their edit would lead to no Ready node yet: " + services + ". The update that brings one up writes it."
	}
	return ""
}

func gap(service finding.Finding) string {
	if service.Node == "" {
		return fmt.Sprintf("Service %s has no Ready node once %s has left", service.Other, List(service.Nodes))
	}
	return fmt.Sprintf("Service %s has no Ready node while %s restarts", service.Other, service.Node)
}
