package notify

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kollect/kollect/internal/extract/celexpr"
	"github.com/kollect/kollect/internal/manifest"
	"github.com/kollect/kollect/internal/selector"
)

const (
	maxRules = 200

	defaultDigestEvery = 10 * time.Second
	defaultSilentAfter = 15 * time.Minute
	defaultLasting     = time.Minute
)

var conditionEnvironment = celexpr.NewEnvironment("change", "cluster", "id", "before", "after", "managers")

// Config is a file of rules, checked.
type Config struct {
	Rules []*Rule
	// Warnings name what works, and may not be meant.
	Warnings []string
}

// Rule says what to tell, and where.
type Rule struct {
	// Name keys the rule's cursor, so a renamed rule begins anew.
	Name string
	// selector is nil for a rule about coverage alone.
	selector *selector.Selector
	// condition is nil if every change of a selected object is wanted.
	condition *celexpr.Expression
	// coverage is nil unless the rule also tells of clusters that cannot be read.
	coverage    *coverageRule
	digestEvery time.Duration
	destination destination
}

type configFile struct {
	Console string      `json:"console"`
	Rules   []ruleEntry `json:"rules"`
}

type ruleEntry struct {
	Name     string `json:"name"`
	Selector string `json:"selector"`
	When     string `json:"when"`
	Coverage *struct {
		SilentAfter *metav1.Duration `json:"silentAfter"`
		For         *metav1.Duration `json:"for"`
	} `json:"coverage"`
	DigestEvery *metav1.Duration `json:"digestEvery"`
	Webhook     *struct {
		URL    string `json:"url"`
		Secret string `json:"secret"`
	} `json:"webhook"`
	Slack *struct {
		URL string `json:"url"`
	} `json:"slack"`
}

// LoadConfig reads a file of rules. Its error has every problem, with its line.
// With a nil getenv the destinations' URLs and secrets are not looked at, for a
// caller that sends nothing.
func LoadConfig(path string, getenv func(string) string) (*Config, error) {
	documents, problems := manifest.ReadFile(path)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	if len(documents) != 1 {
		return nil, fmt.Errorf("%s: it must hold one document, with a list of rules, and has %d", path, len(documents))
	}
	var file configFile
	if problems := documents[0].Decode(&file); len(problems) > 0 {
		return nil, problems.Err()
	}
	reader := configReader{document: documents[0], getenv: getenv}
	config := reader.read(file)
	return config, reader.problems.Err()
}

// configReader gathers every problem of a file.
type configReader struct {
	document *manifest.Document
	getenv   func(string) string
	problems manifest.Errors
	warnings []string
}

func (r *configReader) refuse(path, format string, args ...any) {
	r.problems = append(r.problems, r.document.ErrorAt(path, "%s %s", path, fmt.Sprintf(format, args...)))
}

func (r *configReader) read(file configFile) *Config {
	if len(file.Rules) == 0 || len(file.Rules) > maxRules {
		r.refuse("rules", "must list from 1 to %d rules", maxRules)
		return nil
	}
	console := r.console(file.Console)
	config := &Config{}
	taken := map[string]bool{}
	for i, entry := range file.Rules {
		at := fmt.Sprintf("rules[%d]", i)
		if len(validation.IsDNS1123Label(entry.Name)) > 0 {
			r.refuse(at+".name", "is required: use at most 63 lower-case letters, digits and hyphens")
		} else if taken[entry.Name] {
			r.refuse(at+".name", "is that of an earlier rule: each needs its own, since it names the rule's cursor")
		}
		taken[entry.Name] = true
		config.Rules = append(config.Rules, r.rule(at, entry, console))
	}
	config.Warnings = r.warnings
	return config
}

func (r *configReader) console(text string) *url.URL {
	if text == "" {
		return nil
	}
	console, err := parseHTTPURL(text)
	if err != nil || console.User != nil || console.RawQuery != "" {
		r.refuse("console", "must be the console's address, such as https://kollect.example.com")
	}
	return console
}

func (r *configReader) rule(at string, entry ruleEntry, console *url.URL) *Rule {
	rule := &Rule{
		Name:        entry.Name,
		digestEvery: r.duration(at+".digestEvery", entry.DigestEvery, defaultDigestEvery),
		destination: r.destination(at, entry, console),
	}
	if entry.Coverage != nil {
		rule.coverage = &coverageRule{
			silentAfter: r.duration(at+".coverage.silentAfter", entry.Coverage.SilentAfter, defaultSilentAfter),
			lasting:     r.duration(at+".coverage.for", entry.Coverage.For, defaultLasting),
		}
	}
	if entry.Selector == "" {
		if entry.Coverage == nil || entry.When != "" {
			r.refuse(at+".selector", "is required, as in 'deployment:*'; only a rule with just `coverage: {}` needs none")
		}
		return rule
	}
	var err error
	rule.selector, err = selector.ParseSelector(selector.Compound, entry.Selector)
	if err != nil {
		r.refuse(at+".selector", "is not valid: %v", err)
	}
	if entry.When != "" {
		rule.condition, err = conditionEnvironment.CompileCondition(entry.When)
		if err != nil {
			r.refuse(at+".when", "is not valid: %v (it sees change, cluster, id, before, after and managers)", err)
		}
	}
	return rule
}

func (r *configReader) duration(path string, given *metav1.Duration, otherwise time.Duration) time.Duration {
	if given == nil {
		return otherwise
	}
	if given.Duration < 0 {
		r.refuse(path, "must not be negative")
	}
	return given.Duration
}

func (r *configReader) destination(at string, entry ruleEntry, console *url.URL) destination {
	switch {
	case (entry.Webhook == nil) == (entry.Slack == nil):
		r.refuse(at, "needs one destination: webhook or slack")
		return destination{}
	case entry.Slack != nil:
		return destination{format: formatSlack, console: console, url: r.url(at+".slack.url", entry.Slack.URL)}
	}
	to := destination{format: formatWebhook, console: console, url: r.url(at+".webhook.url", entry.Webhook.URL)}
	if secret, known := r.expand(at+".webhook.secret", entry.Webhook.Secret); known && secret != "" {
		var err error
		to.signer, err = newSigner(secret)
		if err != nil {
			r.refuse(at+".webhook.secret", "%v", err)
		}
	}
	return to
}

// url never quotes what it refuses: the URL of a destination is a credential.
func (r *configReader) url(path, text string) string {
	text, known := r.expand(path, text)
	if !known {
		return ""
	}
	parsed, err := parseHTTPURL(text)
	if err != nil {
		r.refuse(path, "must be an https:// or http:// URL")
		return ""
	}
	if err := endpoints.CheckURL(text); err != nil {
		r.refuse(path, "is refused: %s", describeFailure(err))
	}
	if parsed.Scheme == "http" && !isLoopback(parsed.Hostname()) {
		r.warnings = append(r.warnings, r.document.ErrorAt(path, "%s is http://, so the URL and the messages travel unencrypted", path).Error())
	}
	return text
}

func parseHTTPURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("not an HTTP URL")
	}
	return parsed, nil
}

var variable = regexp.MustCompile(`\$\{env:([^}]*)\}`)

// expand fills in each ${env:NAME}, and reports whether all were known.
func (r *configReader) expand(path, text string) (expanded string, known bool) {
	known = true
	expanded = variable.ReplaceAllStringFunc(text, func(reference string) string {
		if r.getenv == nil {
			known = false
			return ""
		}
		name := variable.FindStringSubmatch(reference)[1]
		value := strings.TrimSpace(r.getenv(name))
		if value == "" {
			known = false
			r.refuse(path, "needs the environment variable %.80q, which is not set or is empty", name)
		}
		return value
	})
	return strings.TrimSpace(expanded), known
}
