package report

import (
	"fmt"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// Restoring says that an object is to be made what Pulumi takes it for.
func Restoring(restoration drift.Restoration) string {
	if restoration.Missing {
		return fmt.Sprintf("%s is not in the cluster. The update makes it again.", restoration.Ref)
	}
	return unsaved(restoration) + " The update puts back what the program says."
}

// NeedsRefresh is Restoring for an object that only a refresh will mend.
func NeedsRefresh(restoration drift.Restoration) string {
	if restoration.Missing {
		return fmt.Sprintf("%s is not in the cluster. If this is the right cluster, `pulumi up --refresh` makes it again.", restoration.Ref)
	}
	return unsaved(restoration) + " `pulumi up --refresh` puts back what the program says."
}

func unsaved(restoration drift.Restoration) string {
	if restoration.ByHand {
		return fmt.Sprintf("Someone has changed or removed fields of %s that the program sets: %s.", restoration.Ref, List(restoration.Fields))
	}
	return fmt.Sprintf("%s was changed by %san update that Pulumi did not save: %s.", restoration.Ref, when(restoration.Kind == "StatefulSet", "a revert, or by "), List(restoration.Fields))
}

// Each describes the first few restorations, and counts the others.
func Each(restorations []drift.Restoration, describe func(drift.Restoration) string) (texts []string) {
	const shown = 5
	for _, restoration := range restorations[:min(len(restorations), shown)] {
		texts = append(texts, describe(restoration))
	}
	var others []string
	for _, restoration := range restorations[len(texts):] {
		others = append(others, restoration.String())
	}
	if len(others) > 0 {
		texts = append(texts, "These differ from Pulumi's state too: "+List(others)+".")
	}
	return texts
}

// NotRestored says that the cluster has refused a restoration.
func NotRestored(ref drift.Ref, cause error) string {
	return fmt.Sprintf("%s could not be put back as the program says: %s\nRun `pulumi up` again, with --refresh if that fails too.", ref, sentence(cause.Error()))
}

// Strays lists the objects that a killed update may have made, and that no program has now.
func Strays(namespace string, refs []drift.Ref) string {
	var names []string
	for _, ref := range refs {
		names = append(names, strings.ToLower(ref.Kind)+"/"+ref.Name)
	}
	return fmt.Sprintf("These objects of the network are not in the program: %s. Pulumi deletes them only if it knows them, which it does not "+
		"if it was killed while it made them. Remove any that this update leaves with `kubectl delete --namespace %s`, or add them to the program again.", List(names), namespace)
}
