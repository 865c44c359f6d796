package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	volumes "k8s.io/component-helpers/storage/volume"
)

const (
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
	noProvisioner          = "kubernetes.io/no-provisioner"
	// zoneSeparator joins the zones in the label of a volume that is in several.
	zoneSeparator = "__"
)

// zoneLabel is a label that confines a volume, and the host's label that may stand in for it.
type zoneLabel struct{ key, standIn string }

var zoneLabels = []zoneLabel{
	{corev1.LabelTopologyZone, corev1.LabelTopologyZone},
	{corev1.LabelTopologyRegion, corev1.LabelTopologyRegion},
	{corev1.LabelFailureDomainBetaZone, corev1.LabelTopologyZone},
	{corev1.LabelFailureDomainBetaRegion, corev1.LabelTopologyRegion},
}

// pin confines a pod to the hosts where one of its claims can be mounted.
type pin struct {
	*hostSet
	claim string
	// bound is false while the claim has no volume yet.
	bound bool
	// stock names the class when its volumes are made by hand, so that each new claim uses one up.
	stock string
	// volume and class are what confines it. One of them is nil.
	volume *corev1.PersistentVolume
	class  *storagev1.StorageClass
}

type storage struct {
	fleet        *fleet
	claims       map[string]*corev1.PersistentVolumeClaim
	volumes      map[string]*corev1.PersistentVolume
	reserved     map[string]*corev1.PersistentVolume
	available    map[string][]*corev1.PersistentVolume
	classes      map[string]*storagev1.StorageClass
	defaultClass *storagev1.StorageClass
}

func newStorage(c Cluster, f *fleet) *storage {
	s := &storage{
		fleet:     f,
		claims:    map[string]*corev1.PersistentVolumeClaim{},
		volumes:   map[string]*corev1.PersistentVolume{},
		reserved:  map[string]*corev1.PersistentVolume{},
		available: map[string][]*corev1.PersistentVolume{},
		classes:   map[string]*storagev1.StorageClass{},
	}
	for _, claim := range c.Claims {
		s.claims[claim.Namespace+"/"+claim.Name] = claim
	}
	for _, volume := range c.Volumes {
		s.volumes[volume.Name] = volume
		if ref := volume.Spec.ClaimRef; ref != nil {
			s.reserved[ref.Namespace+"/"+ref.Name] = volume
		} else if volume.Status.Phase == corev1.VolumeAvailable {
			class := volumes.GetPersistentVolumeClass(volume)
			s.available[class] = append(s.available[class], volume)
		}
	}
	for _, class := range c.Classes {
		s.classes[class.Name] = class
		newest := s.defaultClass == nil || s.defaultClass.CreationTimestamp.Before(&class.CreationTimestamp)
		if class.Annotations[defaultClassAnnotation] == "true" && newest {
			s.defaultClass = class
		}
	}
	return s
}

// pins returns where a pod's claims confine it, and the claims that it names and that nothing is known to create.
func (s *storage) pins(pod *corev1.Pod, toCreate []*corev1.PersistentVolumeClaim) (pins []pin, missing []string) {
	for _, source := range pod.Spec.Volumes {
		var claim *corev1.PersistentVolumeClaim
		switch {
		case source.PersistentVolumeClaim != nil:
			name := source.PersistentVolumeClaim.ClaimName
			if claim = s.claims[pod.Namespace+"/"+name]; claim != nil {
				break
			}
			i := slices.IndexFunc(toCreate, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == name })
			if i < 0 {
				missing = append(missing, name)
				continue
			}
			claim = toCreate[i]
		case source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate != nil:
			claim = &corev1.PersistentVolumeClaim{Spec: source.Ephemeral.VolumeClaimTemplate.Spec}
			claim.Name = ephemeral.VolumeClaimName(pod, &source)
		default:
			continue
		}
		p := s.pin(pod.Namespace, claim)
		// An ephemeral volume returns to the stock with its pod.
		if source.Ephemeral != nil && p.stock != "" {
			continue
		}
		if p.hostSet != nil {
			pins = append(pins, p)
		}
	}
	return pins, missing
}

// pin has no hostSet where the claim confines nothing, or too little is known of it.
func (s *storage) pin(namespace string, claim *corev1.PersistentVolumeClaim) pin {
	p := pin{claim: claim.Name}
	volume := s.volumes[claim.Spec.VolumeName]
	if reserved := s.reserved[namespace+"/"+claim.Name]; volume == nil && reserved != nil {
		if uid := reserved.Spec.ClaimRef.UID; uid == "" || uid == claim.UID {
			volume = reserved
		}
	}
	class := s.defaultClass
	if volumes.PersistentVolumeClaimHasClass(claim) {
		class = s.classes[volumes.GetPersistentVolumeClaimClass(claim)]
	}
	switch chosen := claim.Annotations[volumes.AnnSelectedNode]; {
	case volume != nil:
		p.hostSet, p.bound, p.volume = s.reach(volume), true, volume
	case claim.Spec.VolumeName != "" || class == nil:
	case s.fleet.number(chosen) != nowhere:
		p.hostSet = s.fleet.set("host "+chosen, func() []int { return []int{s.fleet.number(chosen)} })
	case class.Provisioner == noProvisioner:
		p.hostSet, p.stock = s.bindable(claim, class), class.Name
	case len(class.AllowedTopologies) > 0:
		p.hostSet, p.class = s.bindable(claim, class), class
	}
	return p
}

// reach is the hosts that can mount a volume.
func (s *storage) reach(volume *corev1.PersistentVolume) *hostSet {
	zones := map[zoneLabel]string{}
	for _, label := range zoneLabels {
		if value, ok := volume.Labels[label.key]; ok {
			zones[label] = value
		}
	}
	reach := s.fleet.set(fmt.Sprint("zones ", zones), func() []int {
		return filter(s.fleet.index.all, func(host int) bool { return inZones(s.fleet.hosts[host], zones) })
	})
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		return s.fleet.intersect(reach, s.fleet.selected(affinity.Required))
	}
	return reach
}

// inZones lets a host with no zone or region at all pass, as the scheduler does.
func inZones(host *corev1.Node, zones map[zoneLabel]string) bool {
	if !slices.ContainsFunc(zoneLabels, func(label zoneLabel) bool { return metav1.HasLabel(host.ObjectMeta, label.key) }) {
		return true
	}
	for label, allowed := range zones {
		if !slices.Contains(strings.Split(allowed, zoneSeparator), cmp.Or(host.Labels[label.key], host.Labels[label.standIn])) {
			return false
		}
	}
	return true
}

// bindable is the hosts where a claim can get a volume: one that is waiting, or a new one.
func (s *storage) bindable(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *hostSet {
	wanted := &corev1.PersistentVolumeClaim{Spec: claim.Spec}
	wanted.Spec.StorageClassName = &class.Name
	return s.fleet.set("claim "+encoded(wanted), func() []int {
		var hosts []int
		for _, volume := range s.available[class.Name] {
			match, _ := volumes.FindMatchingVolume(wanted, []*corev1.PersistentVolume{volume}, nil, nil, false, true)
			if match != nil && volumes.CheckAccessModes(wanted, volume) {
				hosts = append(hosts, s.reach(volume).hosts...)
			}
		}
		if class.Provisioner != noProvisioner {
			hosts = append(hosts, s.fleet.selected(allowedTopologies(class)).hosts...)
		}
		return hosts
	})
}

func allowedTopologies(class *storagev1.StorageClass) *corev1.NodeSelector {
	selector := &corev1.NodeSelector{}
	for _, allowed := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, label := range allowed.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions,
				corev1.NodeSelectorRequirement{Key: label.Key, Operator: corev1.NodeSelectorOpIn, Values: label.Values})
		}
		selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, term)
	}
	return selector
}

// stock counts, for each host, the unclaimed volumes of a class that it can mount.
func (s *storage) stock(class string) []int64 {
	counts := make([]int64, len(s.fleet.hosts))
	for _, volume := range s.available[class] {
		for _, host := range s.reach(volume).hosts {
			counts[host]++
		}
	}
	return counts
}
