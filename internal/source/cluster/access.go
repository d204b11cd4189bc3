package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/kollect/kollect/internal/source"
)

// Allowed asks by SelfSubjectAccessReview.
func (c *Client) Allowed(ctx context.Context, verb string, query source.Query) (bool, error) {
	asked := &authorizationv1.ResourceAttributes{
		Verb: verb, Namespace: query.Namespace, Name: query.Name,
		Group: query.Resource.Group, Version: query.Resource.Version, Resource: query.Resource.Plural,
	}
	if query.Resource == source.Namespaces {
		asked.Namespace = query.Name // a Namespace is in itself, so a Role there can grant it
	}
	review := authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: asked}}
	body, err := json.Marshal(review)
	if err != nil {
		return false, err
	}
	if body, err = c.fetchJSON(ctx, request{path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", body: body}); err != nil {
		return false, fmt.Errorf("access review: %w", err)
	}
	if err := json.Unmarshal(body, &review); err != nil {
		return false, fmt.Errorf("access review: %w", err)
	}
	return review.Status.Allowed, nil
}
