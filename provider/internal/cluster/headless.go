package cluster

import (
	"cmp"
	"context"
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// For returns a client for a network with these keys of its labels, and this headless Service. An empty name stands for the default.
func (c *Client) For(keys naming.Keys, headless string) *Client {
	bound := *c
	bound.keys, bound.headless = keys, headless
	return &bound
}

// Find returns a client for a network whose program is not known, by what its StatefulSets or else its pods say.
func (c *Client) Find(ctx context.Context, namespace, network string) (*Client, error) {
	// A StatefulSet of someone else's may have the labels too, and the only one of ours may be in the middle of being created again.
	for _, headlessOf := range []func(*Client, context.Context, string, string) (string, error){(*Client).headlessOfSets, (*Client).headlessOfPods} {
		for _, keys := range naming.AllKeys {
			if name, err := headlessOf(c.For(keys, ""), ctx, namespace, network); name != "" || err != nil {
				return c.For(keys, name), err
			}
		}
	}
	return c, nil
}

func (c *Client) headlessOfSets(ctx context.Context, namespace, network string) (string, error) {
	for page := c.ofNetwork(network); ; {
		page.Limit = 10
		sets, err := c.api.AppsV1().StatefulSets(namespace).List(ctx, page)
		if err != nil {
			return "", err
		}
		for _, set := range sets.Items {
			if set.Annotations[naming.DigestAnnotation] != "" && naming.KeysOf(set.Labels) == c.keys {
				return set.Spec.ServiceName, nil
			}
		}
		if page.Continue = sets.Continue; page.Continue == "" {
			return "", nil
		}
	}
}

func (c *Client) headlessOfPods(ctx context.Context, namespace, network string) (string, error) {
	one := c.ofNetwork(network)
	one.Limit = 1
	pods, err := c.api.CoreV1().Pods(namespace).List(ctx, one)
	if err != nil || len(pods.Items) == 0 || naming.KeysOf(pods.Items[0].Labels) != c.keys {
		return "", err
	}
	return pods.Items[0].Spec.Subdomain, nil
}

func (c *Client) headlessOf(network string) string {
	return cmp.Or(c.headless, naming.HeadlessService(network))
}

// Record writes a network's journal.
func (c *Client) Record(ctx context.Context, namespace, name string, journal network.Journal) error {
	return c.annotateHeadless(ctx, namespace, name, naming.JournalAnnotation, journal.String(), "")
}

// Holder returns a network's holder, and the version of the Service that it was read from.
func (c *Client) Holder(ctx context.Context, namespace, name string) (network.Holder, string, error) {
	service, err := c.api.CoreV1().Services(namespace).Get(ctx, c.headlessOf(name), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err = network.ErrNoService
	}
	if err != nil {
		return network.Holder{}, "", err
	}
	return network.HolderOf(service), service.ResourceVersion, nil
}

// SetHolder writes the holder, or removes it for the zero value, if the Service still has that version.
func (c *Client) SetHolder(ctx context.Context, namespace, name string, holder network.Holder, version string) error {
	if holder.ID == "" {
		return c.annotateHeadless(ctx, namespace, name, naming.HolderAnnotation, "", version)
	}
	text, _ := json.Marshal(holder) // It has only strings and times.
	return c.annotateHeadless(ctx, namespace, name, naming.HolderAnnotation, string(text), version)
}

// annotateHeadless removes the annotation for an empty value. With a version, it writes only if the Service still has that.
func (c *Client) annotateHeadless(ctx context.Context, namespace, name, key, value, version string) error {
	patch := metadataPatch{ResourceVersion: version, Annotations: map[string]*string{key: nil}}
	if value != "" {
		patch.Annotations[key] = &value
	}
	options := metav1.PatchOptions{FieldManager: FieldManager}
	if key == naming.HolderAnnotation {
		options.FieldManager += "-holder" // An audit log can then tell renewals from changes.
	}
	_, err := c.api.CoreV1().Services(namespace).Patch(ctx, c.headlessOf(name), types.MergePatchType, patch.body(), options)
	if apierrors.IsNotFound(err) {
		return network.ErrNoService
	}
	return err
}
