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

// WithHeadless returns a client for a network whose headless Service has a name of its own. Empty stands for the default.
func (c *Client) WithHeadless(name string) *Client {
	bound := *c
	bound.headless = name
	return &bound
}

// FindHeadless returns a client for the headless Service that a network's StatefulSets or pods name, where the program is not known.
func (c *Client) FindHeadless(ctx context.Context, namespace, network string) (*Client, error) {
	// A StatefulSet of someone else's may have the labels too, and the only one of ours may be in the middle of being created again.
	for page := ofNetwork(network); ; {
		page.Limit = 10
		sets, err := c.api.AppsV1().StatefulSets(namespace).List(ctx, page)
		if err != nil {
			return nil, err
		}
		for _, set := range sets.Items {
			if set.Annotations[naming.DigestAnnotation] != "" {
				return c.WithHeadless(set.Spec.ServiceName), nil
			}
		}
		if page.Continue = sets.Continue; page.Continue == "" {
			break
		}
	}
	one := ofNetwork(network)
	one.Limit = 1
	pods, err := c.api.CoreV1().Pods(namespace).List(ctx, one)
	if err != nil || len(pods.Items) == 0 {
		return c, err
	}
	return c.WithHeadless(pods.Items[0].Spec.Subdomain), nil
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
