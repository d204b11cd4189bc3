package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/delay"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/git/remote"
	"github.com/kollect/kollect/internal/sink/pathtemplate"
)

// review keeps one merge request open for an inventory's branch. It makes three
// calls of GitLab's API v4, which is too few to link a client of all of it.
type review struct {
	client *http.Client
	// requests is the URL of the project's merge requests.
	requests       string
	token, secret  string
	source, target string
	autoMerge      bool
	// unarmed is an open request that GitLab would not yet set to merge, or 0.
	unarmed int
}

type mergeRequest struct {
	IID   int    `json:"iid"`
	State string `json:"state"`
	SHA   string `json:"sha"`
	URL   string `json:"web_url"`
	Armed bool   `json:"merge_when_pipeline_succeeds"`
}

func (m mergeRequest) open() bool { return m.State == "opened" || m.State == "locked" }

func mergeRequestOf(config sink.Config) v1alpha1.MergeRequest {
	return orZero(orZero(config.Settings.GitLab).MergeRequest)
}

// requestBranch returns the branch that an inventory's merge requests come from.
func requestBranch(config sink.Config) string {
	return path.Join(cmp.Or(mergeRequestOf(config).BranchPrefix, "kollect"),
		pathtemplate.Segment(config.Cluster), pathtemplate.Segment(config.Inventory.Namespace), pathtemplate.Segment(config.Inventory.Name))
}

func newReview(config sink.Config, repository url.URL) (*review, error) {
	settings := mergeRequestOf(config)
	origin := repository.Scheme + "://" + repository.Host
	switch repository.Scheme {
	case "file":
		return nil, sink.Terminal(errors.New("merge requests need a GitLab server: a file:// endpoint takes only the mode direct"))
	case "ssh":
		origin = "https://" + strings.TrimSuffix(repository.Host, ":"+repository.Port())
	}
	project := strings.TrimSuffix(strings.Trim(repository.Path, "/"), ".git")
	r := &review{
		requests: origin + "/api/v4/projects/" + url.PathEscape(project) + "/merge_requests",
		secret:   config.Credentials.Name, source: requestBranch(config), target: settings.TargetBranch, autoMerge: settings.AutoMerge,
	}
	var err error
	if r.token, err = config.Credentials.Require("token", "password"); err != nil {
		return nil, err
	}
	if r.client, err = config.HTTPClient(); err != nil {
		return nil, err
	}
	// A redirect would turn a POST into a GET, or carry the token elsewhere.
	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return r, nil
}

// latest returns the branch's open request, else its newest, else the zero
// one. GitLab admits one open request for a pair of branches, and lists the
// newest first, so a second page is never needed to open one.
func (r *review) latest(ctx context.Context) (mergeRequest, error) {
	for _, state := range []string{"opened", "all"} {
		query := url.Values{"source_branch": {r.source}, "target_branch": {r.target}, "state": {state}, "per_page": {"1"}}
		var found []mergeRequest
		if _, err := r.call(ctx, http.MethodGet, "?"+query.Encode(), nil, &found); err != nil {
			return mergeRequest{}, err
		}
		if len(found) > 0 {
			return found[0], nil
		}
	}
	return mergeRequest{}, nil
}

// due reports whether a request is owed though no row may have changed, as
// after a run that died between its push and its request.
func (r *review) due(ctx context.Context, tip remote.Tip) (bool, error) {
	switch tip.Branch {
	case "":
		return false, sink.Terminal(fmt.Errorf("the branch %s does not exist, so nothing can be merged into it: create it, or change gitlab.mergeRequest.targetBranch", r.target))
	case r.target:
		return false, nil
	}
	request, err := r.latest(ctx)
	return r.needsOpening(request, tip) || request.open() && r.autoMerge && !request.Armed, err
}

// needsOpening leaves alone a commit that someone has merged or turned down.
func (r *review) needsOpening(latest mergeRequest, tip remote.Tip) bool {
	return !latest.open() && latest.SHA != tip.Commit.String()
}

// ensure opens a request unless one is open, and says where it is.
func (r *review) ensure(ctx context.Context, tip remote.Tip, title string) (string, error) {
	if r.unarmed = 0; tip.Branch != r.source {
		return "", nil
	}
	request, err := r.latest(ctx)
	if err == nil && r.needsOpening(request, tip) {
		var status int
		// With the branch gone after a merge, the next starts from the target again.
		fields := map[string]any{"source_branch": r.source, "target_branch": r.target, "title": title, "remove_source_branch": true}
		if status, err = r.call(ctx, http.MethodPost, "", fields, &request); status == http.StatusConflict {
			request, err = r.latest(ctx)
		}
	}
	if err != nil || !request.open() {
		return "", err
	}
	if !r.autoMerge {
		return request.URL, nil
	}
	// GitLab works out in the background whether a new commit can be merged.
	r.unarmed = request.IID
	for pause := 250 * time.Millisecond; ; pause *= 2 {
		if err := r.resume(ctx, tip); err != nil || r.unarmed == 0 {
			return request.URL, err
		}
		if pause > 2*time.Second || delay.Sleep(ctx, pause) != nil {
			return request.URL + " (GitLab will not merge it yet)", nil
		}
	}
}

// resume asks again for a merge that GitLab has so far put off.
func (r *review) resume(ctx context.Context, tip remote.Tip) error {
	if r.unarmed == 0 || tip.Branch != r.source {
		return nil
	}
	// auto_merge replaced the other name in GitLab 17.11.
	fields := map[string]any{"auto_merge": true, "merge_when_pipeline_succeeds": true, "should_remove_source_branch": true, "sha": tip.Commit.String()}
	status, err := r.call(ctx, http.MethodPut, fmt.Sprintf("/%d/merge", r.unarmed), fields, new(mergeRequest))
	if slices.Contains([]int{http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusConflict, http.StatusUnprocessableEntity}, status) {
		return nil
	}
	r.unarmed = 0
	return err
}

func (r *review) call(ctx context.Context, method, suffix string, fields map[string]any, answer any) (status int, _ error) {
	var body []byte
	if fields != nil {
		var err error
		if body, err = json.Marshal(fields); err != nil {
			return 0, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, r.requests+suffix, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := r.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	const longestAnswer = 4 << 20
	if body, err = io.ReadAll(io.LimitReader(response.Body, longestAnswer)); err != nil {
		return 0, err
	}
	if status = response.StatusCode; status == http.StatusOK || status == http.StatusCreated {
		if err := json.Unmarshal(body, answer); err != nil {
			return status, sink.Terminal(fmt.Errorf("%s does not answer as GitLab's API does: %w", r.requests, err))
		}
		return status, nil
	}
	err = fmt.Errorf("GitLab answered %s %s with %d: %.300s", method, r.requests+suffix, status, bytes.Join(bytes.Fields(body), []byte(" ")))
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		err = sink.Forbidden(fmt.Errorf("%w: the token in Secret %s needs the scope api and the role Developer, and for autoMerge the right to merge into %s", err, r.secret, r.target))
	case status != http.StatusTooManyRequests && status != http.StatusRequestTimeout && status < http.StatusInternalServerError:
		err = sink.Terminal(fmt.Errorf("%w: check that spec.endpoint is the project's present URL, and that it has merge requests turned on", err))
	}
	return status, err
}
