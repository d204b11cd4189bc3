package store

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/printer/suggest"
	"github.com/kollect/kollect/internal/selector"
	"github.com/kollect/kollect/internal/store/index"
)

// ImageQuery asks who runs some images.
type ImageQuery struct {
	// At is zero for the present. With Since, it ends the period.
	At, Since time.Time
	// Scope's kinds are ignored.
	Scope Scope
	// Pattern is NAME[:TAG][@DIGEST] or a digest, with * for any text. Empty, it takes all.
	Pattern string
	// Labels are those to take from each workload, or else from its Namespace.
	Labels []string
}

// ImageUse is one image in one container of a top-level workload.
type ImageUse struct {
	Cluster   string `json:"cluster"`
	Workload  string `json:"workload"`
	Container string `json:"container"`
	Image     string `json:"image"`
	// Digest is the one that runs, else the one in Image, else empty.
	Digest string `json:"digest"`
	// Pods counts those that run it. Over a period, it is the most at once.
	Pods int `json:"pods"`
	// Declared is set if the workload asks for the image.
	Declared bool              `json:"declared"`
	State    ImageState        `json:"state"`
	Since    Time              `json:"since"`
	Until    Time              `json:"until"`
	Hosts    []string          `json:"hosts"`
	Labels   map[string]string `json:"labels"`
}

// ImageState says how what runs stands to what is wanted.
type ImageState string

const (
	// ImageRunning runs, and the workload wants nothing else.
	ImageRunning ImageState = "running"
	// ImageWanted is declared, and no Pod is known to run it.
	ImageWanted ImageState = "wanted"
	// ImageOutgoing is in a container for which the workload wants another image.
	ImageOutgoing ImageState = "outgoing"
	// ImageInjected is in a container that the workload does not have.
	ImageInjected ImageState = "injected"
	// ImagePending is in Pods that do not run yet, of an owner whose template is not known.
	ImagePending ImageState = "pending"
	// ImageFinished is in a bare Pod or a Job that has run to its end.
	ImageFinished ImageState = "finished"
)

// Images answers who runs an image, or with Since who did.
func (s *Snapshot) Images(ctx context.Context, q ImageQuery) (*Listing[ImageUse], error) {
	pattern, err := parseImagePattern(q.Pattern)
	if err != nil {
		return nil, err
	}
	g, trust, err := s.imageGraph(ctx, q)
	if err != nil {
		return nil, err
	}
	trust.require(needs(commonWorkloadKinds, "images", "containers", "image"), needs(selector.MustKinds("pod"), "phase"))
	hasMatch := func(n *node) bool {
		return slices.ContainsFunc(n.images, func(image index.Image) bool { return pattern.matches(image, image.Running) })
	}
	// Rows of any kind may have images, so the lookup names no kind.
	found := pattern.lookup(Scope{Clusters: q.Scope.Clusters, Namespaces: q.Scope.Namespaces})
	each := func(ctx context.Context, visit func(ImageUse) error) error {
		return g.eachNamespace(ctx, found, hasMatch, func(cluster, namespace string, workloads []*workload) error {
			return g.eachImageUse(ctx, cluster, namespace, workloads, pattern, q.Labels, visit)
		})
	}
	return &Listing[ImageUse]{trust, each}, nil
}

func (s *Snapshot) imageGraph(ctx context.Context, q ImageQuery) (graph, *Trust, error) {
	scope := Scope{
		Clusters: q.Scope.Clusters, Namespaces: q.Scope.Namespaces,
		Kinds: commonWorkloadKinds, AlsoKinds: slices.Concat(otherWorkloadKinds, commonRouteKinds, otherRouteKinds),
	}
	if len(q.Labels) > 0 {
		scope.Kinds = slices.Concat(scope.Kinds, selector.MustKinds("namespace"))
	}
	if q.Since.IsZero() {
		asOf, err := s.AsOf(ctx, q.At, scope)
		if err != nil {
			return graph{}, nil, err
		}
		return graph{snapshot: s, asOf: asOf}, asOf.Trust(), nil
	}
	period, err := s.Period(ctx, q.Since, q.At, scope)
	if err != nil {
		return graph{}, nil, err
	}
	return graph{s, period.To, period.Since}, period.Trust(), nil
}

// eachImageUse visits the uses in one namespace, with their hosts and labels.
func (g graph) eachImageUse(ctx context.Context, cluster, namespace string, workloads []*workload, pattern imagePattern, labelNames []string, visit func(ImageUse) error) error {
	routing, err := g.routingIn(ctx, cluster, namespace)
	if err != nil {
		return err
	}
	var namespaceLabels map[string]string
	if len(labelNames) > 0 {
		values, err := g.values(ctx, cluster, "namespace:"+namespace)
		if err != nil {
			return err
		}
		namespaceLabels = labelsOf(values["labels"])
	}
	for _, w := range workloads {
		for _, spell := range imageSpells(w, g.since) {
			if !pattern.matches(spell.image, spell.digest) {
				continue
			}
			use := ImageUse{
				Cluster: cluster, Workload: w.id, Container: spell.image.Container, Image: spell.image.Image,
				Digest: cmp.Or(spell.digest, spell.image.Digest), Pods: spell.pods, Declared: spell.declared, State: spell.state,
				Since: Time{spell.since}, Labels: pickLabels(labelNames, w.labels(), namespaceLabels),
			}
			if !spell.isOpen() {
				use.Until = Time{spell.until}
			}
			if use.Hosts, err = routing.hostsOf(ctx, w, spell.span); err != nil {
				return err
			}
			if err := visit(use); err != nil {
				return err
			}
		}
	}
	return nil
}

func pickLabels(names []string, own, inherited map[string]string) map[string]string {
	picked := map[string]string{}
	for _, name := range names {
		if value := cmp.Or(own[name], inherited[name]); value != "" {
			picked[name] = value
		}
	}
	return picked
}

// SimilarImages helps with a query that found nothing. It returns the images of
// that name with other tags or digests, or else the nearest name.
func (s *Snapshot) SimilarImages(ctx context.Context, q ImageQuery) ([]string, error) {
	// A miss must stay cheap in a large store, so only this many rows are looked at.
	const mostRows = 2000
	pattern, err := parseImagePattern(q.Pattern)
	if err != nil || pattern.name == nil {
		return nil, err
	}
	g, _, err := s.imageGraph(ctx, q)
	if err != nil {
		return nil, err
	}
	scope := Scope{Clusters: q.Scope.Clusters, Namespaces: q.Scope.Namespaces}
	sameName, otherNames := map[string]bool{}, map[string]bool{}
	for _, l := range []lookup{imagePattern{lastElement: pattern.lastElement}.lookup(scope), imagePattern{}.lookup(scope)} {
		rows := 0
		err := g.each(ctx, l, func(n *node, _ *Version, _ map[string]any) error {
			for _, image := range n.images {
				switch {
				case !pattern.matchesName(image):
					name, _ := nameAndTagOf(image)
					otherNames[path.Base(name)] = true
				case n.isActive():
					sameName[image.Image] = true
				}
			}
			rows++
			if rows == mostRows {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return nil, err
		}
		if len(sameName) > 0 {
			return slices.Sorted(maps.Keys(sameName)), nil
		}
	}
	if nearest, found := suggest.Nearest(pattern.lastElement, slices.Collect(maps.Keys(otherNames))); found {
		return []string{nearest}, nil
	}
	return nil, nil
}
