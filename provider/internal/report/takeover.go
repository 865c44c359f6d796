package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const (
	editLater     = "It can be edited once it has been taken over."
	dryRunRefused = "\nNothing has changed. Grant the right or change the policy that this error names, and run this again."
)

// NotLabelled is the cause of a takeover that has failed at a pod.
func NotLabelled(pod string, cause error) error {
	return fmt.Errorf("labelling pod %s: %w", pod, cause)
}

// NotTakenOver is the error of a takeover that has failed at an object, or nil if the cause is.
func NotTakenOver(object string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s could not be taken over: %w. No node was stopped. Correct what that error names, and run `pulumi up` again to finish", object, cause)
}

// ofTakeover words what a takeover will do, and who else has its objects.
func ofTakeover(f finding.Finding) string {
	switch f.Kind {
	case finding.TakesOver:
		return "Takes over " + objects(f) + "."
	case finding.PodsGetLabels:
		return fmt.Sprintf(" The claims stay, and the labels %srole, %[1]snetwork and %[1]sinstance are added to %s.", f.Field, Count(f.Count, "running pod"))
	case finding.ServicesKeepAddresses:
		return " Each Service keeps its cluster IP and node ports, also where Pulumi's diff shows them leaving its inputs."
	case finding.TemplateSame:
		return "The pod template of " + List(f.Sets) + " is the same as the live one, apart from those labels."
	case finding.TemplateDiffers:
		return "The pod template of " + List(f.Sets) + " differs from the live one in:"
	case finding.FieldAdded:
		return fieldChange("+", f)
	case finding.FieldRemoved:
		return fieldChange("-", f)
	case finding.FieldChanged:
		return fieldChange("~", f)
	case finding.FieldReordered:
		return fieldChange("~ the order of", f)
	case finding.TemplateUnknown:
		return "The pod template of " + List(f.Sets) + " has values that are not known yet. The update says how it differs from the live one."
	case finding.TemplateNotCompared:
		return fmt.Sprintf("the pod template of StatefulSet %s could not be compared with the new one: %v.", f.Set, f.Cause)

	case finding.OwnedByController:
		return fmt.Sprintf("%s is owned by %s, whose controller would undo the takeover.\n"+
			"Stop that controller, delete the owner with `kubectl delete --cascade=orphan`, and run this again.", f.Object, f.Other)
	case finding.StillInAStack:
		return fmt.Sprintf("Pulumi made %s for another resource, in this stack or another, and would delete them with that resource.\n"+
			"Take it out of its program, and out of its stack with `pulumi state delete URN`. Then say so, and run this again:\n"+
			"  kubectl annotate --namespace %s %s %s=true", objects(f), f.Namespace, kubectlNames(f), naming.ReleasedAnnotation)
	case finding.WrittenByOtherTools:
		keepsState := slices.ContainsFunc(f.Names, func(tool string) bool { return !strings.HasPrefix(tool, "kubectl") })
		return fmt.Sprintf("the objects were written by %s. If you have not yet done so, take them out of the files that are applied, without deleting or pruning them%s. "+
			"A tool that still has them would change or delete them.", List(f.Names), when(keepsState, ", or out of the tool's state, as with `terraform state rm`"))
	case finding.HelmReleaseUnreadable:
		return fmt.Sprintf("%s came from the Helm release %s, and whether that still exists cannot be read: %v.\nGrant the right to list Secrets in namespace %s.",
			objects(f), f.Other, f.Cause, f.Namespace)
	case finding.HelmReleaseExists:
		return fmt.Sprintf("the Helm release %s still has %s, and `helm uninstall` or `helm upgrade` would delete or undo them, whoever owns them by then.\n"+
			"Make Helm forget the release, and run this again. That deletes none of its objects, and those that this network lacks run on with no manager:\n"+
			"  kubectl delete %s --namespace %s --selector owner=helm,name=%[1]s", f.Other, objects(f), strings.ToLower(f.Have), f.Namespace)
	}
	return ""
}

func objects(f finding.Finding) string {
	var names []string
	for _, object := range f.Objects {
		names = append(names, object.String())
	}
	return List(names)
}

func fieldChange(mark string, f finding.Finding) string {
	return "\n  " + mark + " " + f.Field + when(len(f.Names) > 0, ": "+strings.Join(f.Names, " => "))
}

func kubectlNames(f finding.Finding) string {
	var names []string
	for _, object := range f.Objects {
		names = append(names, strings.ToLower(object.Kind)+"/"+object.Name)
	}
	return strings.Join(names, " ")
}

// ofAdoptedSets words how a StatefulSet that is taken over differs from its successor.
func ofAdoptedSets(f finding.Finding) string {
	switch f.Kind {
	case finding.TooFewReplicas:
		return fmt.Sprintf("StatefulSet %s has %s, and instances.%s.replicas is %s, so the others would stop at once.\nSet replicas to %d. %s",
			f.Set, Count(f.Count, "node"), f.Instance, f.Want, f.Count, editLater)
	case finding.PodLabelConflicts:
		advice := "Set prefixLabels to true, which leaves that label to the pods."
		if !slices.Contains(naming.Plain.All(), f.Field) {
			advice = "Give the network and its instances the names that the pods have."
		}
		return fmt.Sprintf("the pods of StatefulSet %s have the label %s=%s, and this network needs %[2]s=%[4]s. Whatever selects them by it would lose them.\n%s",
			f.Set, f.Field, f.Have, f.Want, advice)
	case finding.CannotLabelPod:
		return fmt.Sprintf("pod %s cannot be labelled: %v.", f.Node, f.Cause) + dryRunRefused
	case finding.SetHasFinalizer:
		return fmt.Sprintf("StatefulSet %s has the finalizer %s, and so would not make way for the new one.\nRemove the finalizer, or wait if it is being deleted.", f.Set, f.Other)
	case finding.OrdinalsNotFromZero:
		return fmt.Sprintf("StatefulSet %s counts its pods from %d, and a NodeNetwork's count from 0.\nAdd an instance under another name, let it sync, and remove the old StatefulSet.", f.Set, f.Count)
	case finding.CannotSucceedSet:
		return fmt.Sprintf("StatefulSet %s cannot be deleted without its pods and created again: %v.", f.Set, f.Cause) + dryRunRefused
	case finding.DNSNamesChange:
		return fmt.Sprintf("as they restart, nodes lose their DNS names under Service %s, and get names under %s. "+
			"To keep them, set headlessService.name to %[1]q. That cannot be done later.", f.Have, f.Want)
	case finding.OrderedReadyEnds:
		return "with OrderedReady, a pod was made only once the one before it was Ready. From now on, new and lost nodes start side by side, so check that yours can."
	case finding.ClaimsNowRetained:
		return "claims were deleted with their nodes. From now on they are kept."
	case finding.ClaimTemplateLacking:
		return fmt.Sprintf("StatefulSet %s has the claim template %s, which the program lacks, so its nodes would restart without that data.\n"+
			"Add storage.%[2]s with the size %s, and mount it. %s", f.Set, f.Volume, f.Have, editLater)
	case finding.ClaimDetailsLacking:
		return fmt.Sprintf("new claims of storage.%s lack some of the labels, annotations, selector or dataSource that the live claim template has.", f.Volume)
	case finding.ClaimTemplateDiffers:
		return fmt.Sprintf("storage.%s.%s differs from the claim template of StatefulSet %s, which has %s.\nSet it to that. %s",
			f.Volume, f.Field, f.Set, cmp.Or(f.Have, defaultClass), editLater)
	}
	return ""
}

// ofAdoptedServices words how a takeover would change a Service or a budget, or what it selects.
func ofAdoptedServices(f finding.Finding) string {
	switch f.Kind {
	case finding.CannotChangeObject:
		return fmt.Sprintf("%s cannot be changed to what the program says: %v.", f.Object, f.Cause) + dryRunRefused
	case finding.ClusterIPDiffers:
		return fmt.Sprintf("%s has the clusterIP %q, and the program gives it %q. That cannot change.\n"+
			"Use the name for an entry of services with the same clusterIP, or delete the Service first.", f.Object, f.Have, f.Want)
	case finding.ServiceTypeDiffers:
		return fmt.Sprintf("%s has the type %s, and would lose its outside address as a %s.\nSet its spec.type to %[2]s. %[4]s", f.Object, f.Have, f.Want, editLater)
	case finding.AddressesLacking:
		return fmt.Sprintf("%s has %s in spec.%s, which the program lacks.\nAdd that. %s", f.Object, List(f.Names), f.Field, editLater)
	case finding.NodePortLacking:
		return fmt.Sprintf("%s would lose the node port %s of its port %s.\nGive it a port with nodePort: %[2]s. %[4]s", f.Object, f.Want, f.Have, editLater)
	case finding.PortLacking:
		return fmt.Sprintf("%s loses its port %s, which the program lacks.", f.Object, f.Have)
	case finding.AnnotationsLacking:
		return fmt.Sprintf("the program lacks these annotations of %s, which may set up its load balancer: %s. Add those that a controller has not written.", f.Object, List(f.Names))
	case finding.ServiceDropsPods:
		return fmt.Sprintf("%s selects %s, and would no longer.\nTake their StatefulSet over in the same update, correct the selector, or give the program's Service another name.",
			f.Object, List(f.Nodes))
	case finding.HeadlessServiceDropsPods:
		return fmt.Sprintf("%s selects %s, and would no longer.\nTake their StatefulSet over in the same update. If they are another network's, %s.", f.Object, List(f.Nodes), dropHeadless)
	case finding.ServiceOfOtherNetwork:
		return fmt.Sprintf("%s belongs to the network %s.\n%s.", f.Object, f.Network, FreeTheName(f.Field))
	case finding.ServiceGainsPods:
		return fmt.Sprintf("%s would also send its clients to %s.\nGive it the spec.selector %s. %s", f.Object, List(f.Nodes), f.Have, editLater)
	case finding.HeadlessServiceGainsPods:
		return fmt.Sprintf("%s will also resolve to %s.", f.Object, List(f.Nodes))
	case finding.ServiceLosesLabel:
		return fmt.Sprintf("%s selects pods by the label %s=%s, and loses each node as it restarts without that. Add it to template.metadata.labels.", f.Object, f.Field, f.Have)
	case finding.BudgetDropsPods:
		return fmt.Sprintf("%s will no longer protect %s. Give them a budget of their own.", f.Object, List(f.Nodes))
	case finding.SecondBudget:
		return fmt.Sprintf("%s covers the pods, and Kubernetes evicts no pod that two budgets cover.\n"+
			"Set disruptionBudget to false to keep it, or run `kubectl delete poddisruptionbudget --namespace %s %s`.", f.Object, f.Namespace, f.Object.Name)
	}
	return ""
}

// HeadlessName is the path of the input that names the headless Service.
const HeadlessName = "headlessService.name"

const dropHeadless = "drop headlessService from this network, whose nodes then get their DNS names from a Service of its own"

// FreeTheName advises a network whose input at a path names a Service that another network has.
func FreeTheName(path string) string {
	if path == HeadlessName {
		return "Two networks cannot share a headless Service, so " + dropHeadless
	}
	return "Change " + path + ", or remove that entry"
}
