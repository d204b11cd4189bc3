// Package access asks the API server who a caller is, and what they may do.
package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// ErrUnauthenticated means that a request has no bearer token that the API server accepts.
var ErrUnauthenticated = errors.New("a valid bearer token is needed")

// Reviewer creates TokenReviews and SubjectAccessReviews.
type Reviewer struct{ Client kubernetes.Interface }

// Caller returns the user of the request's bearer token.
func (r Reviewer) Caller(request *http.Request) (authenticationv1.UserInfo, error) {
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return authenticationv1.UserInfo{}, ErrUnauthenticated
	}
	review, err := r.Client.AuthenticationV1().TokenReviews().Create(request.Context(),
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return authenticationv1.UserInfo{}, fmt.Errorf("reviewing a token: %w", err)
	}
	if !review.Status.Authenticated {
		return authenticationv1.UserInfo{}, ErrUnauthenticated
	}
	return review.Status.User, nil
}

// Allowed reports whether the user may do what the attributes of asked describe.
func (r Reviewer) Allowed(ctx context.Context, user authenticationv1.UserInfo, asked authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	asked.User, asked.UID, asked.Groups = user.Username, user.UID, user.Groups
	asked.Extra = map[string]authorizationv1.ExtraValue{}
	for key, values := range user.Extra {
		asked.Extra[key] = authorizationv1.ExtraValue(values)
	}
	review, err := r.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{Spec: asked}, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("reviewing access: %w", err)
	}
	return review.Status.Allowed, nil
}
