package network

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Holder is the run that acts on a network. It is an annotation of the headless Service, and the zero value stands for none.
type Holder struct {
	// ID is unique to the run, and Who describes it to people.
	ID  string `json:"id"`
	Who string `json:"who"`
	// Since and Renewed are by the run's own clock. Others only look at whether Renewed changes.
	Since   time.Time `json:"since"`
	Renewed time.Time `json:"renewed"`
}

// HolderOf reads the holder of a headless Service, which may be nil. No run keeps up an annotation that cannot be read, so that is none.
func HolderOf(service *corev1.Service) (holder Holder) {
	if service == nil || json.Unmarshal([]byte(service.Annotations[naming.HolderAnnotation]), &holder) != nil {
		return Holder{}
	}
	return holder
}

// Equal says whether two readings show the same renewal of the same run.
func (h Holder) Equal(other Holder) bool { return h.ID == other.ID && h.Renewed.Equal(other.Renewed) }
