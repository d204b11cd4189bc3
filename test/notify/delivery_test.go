package notify_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/kollect/kollect/internal/testenv"
)

func TestARuleBeginsAtItsFirstRunAndThenMissesNothing(t *testing.T) {
	m := newTeam(t, imagesRule)
	m.collect("web=web:1")
	m.collect("web=web:2")
	testenv.WantPhrases(t, m.once(0).Stderr, "first run", "NOT sent")

	m.collect("web=web:3", "new=new:1")
	m.Pipe(deployment("web", "web:3", 5), 0, "collect", "--from", "-", "--cluster", "prod")
	m.collect("web=web:2")
	m.once(0)
	m.once(0)

	m.waitFor(t, "prod deployment:shop/web changed to [web:3]", "prod deployment:shop/web changed to [web:2]")
	testenv.Checks{T: t}.Equal("messages", len(m.all()), 1)

	preview := m.Run(0, "notify", "--config", "rules.yaml", "--dry-run", "--since", "7d")
	testenv.WantPhrases(t, preview.Stdout+preview.Stderr, "web:1 → web:2", "web:3 → web:2", "3 changes would have been sent", "NOT shop/new")
	testenv.Checks{T: t}.Equal("messages after a dry run", len(m.all()), 1)
}

func TestARuleThatGainsASelectorReplaysNoPast(t *testing.T) {
	m := newTeam(t, "rules: [{name: images, coverage: {}, webhook: {url: '${env:HOOK}'}}]")
	m.collect("web=web:1")
	m.once(0)
	m.collect("web=web:2")
	m.once(0)

	m.Write("rules.yaml", imagesRule)
	m.collect("web=web:3")
	m.once(0)
	m.waitFor(t, "prod deployment:shop/web changed to [web:3]")
}

func TestABlankSecretDoesNotTurnSigningOff(t *testing.T) {
	for name, secret := range map[string]string{"empty": "", "a space": " ", "a line break": "\n"} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t, "rules: [{name: a, selector: '*', webhook: {url: '${env:HOOK}', secret: '${env:SECRET}'}}]")
			m.Env = append(m.Env, "SECRET="+secret)
			m.collect("web=web:1")
			testenv.WantPhrases(t, m.once(2).Stderr, `"SECRET", which is not set or is empty`)
		})
	}
}

func TestAMessageKeepsItsIDAndSignatureUntilItIsAccepted(t *testing.T) {
	const secret = "whsec_" + "c2hhcmVkIHdpdGggdGhlIHJlY2VpdmVy"
	m := newTeam(t, strings.Replace(imagesRule, "}'}", "}', secret: '${env:SECRET}'}", 1))
	m.Env = append(m.Env, "SECRET="+secret)
	m.collect("web=web:1")
	m.once(0)
	m.collect("web=web:2")

	var log string
	for _, status := range []int{http.StatusInternalServerError, http.StatusFound, http.StatusTooManyRequests} {
		m.answerWith(func(_ int, header http.Header) int {
			header.Set("Location", m.url)
			header.Set("Retry-After", "3600")
			return status
		})
		log += m.once(1).Stderr
	}
	m.collect("web=web:3")
	m.answerWith(nil)
	log += m.once(0).Stderr

	m.waitFor(t, "prod deployment:shop/web changed to [web:2]", "prod deployment:shop/web changed to [web:3]")
	c, got := testenv.Checks{T: t}, m.all()
	verifier, err := standardwebhooks.NewWebhook(secret)
	c.Must(err)
	c.Equal("requests", len(got), 5)
	for _, attempt := range got[:4] {
		c.Must(verifier.Verify(attempt.body, attempt.header))
		c.Equal("the ID", attempt.header.Get("webhook-id"), got[0].header.Get("webhook-id"))
		c.Equal("the body", string(attempt.body), string(got[0].body))
	}
	if got[4].header.Get("webhook-id") == got[0].header.Get("webhook-id") {
		t.Error("two messages have one ID")
	}
	testenv.WantPhrases(t, log+fmt.Sprint(m.Files(".local/share/kollect/notify")), "answered 500", "NOT "+hookSecret, "NOT "+secret)
}

func TestAFailingDestinationWaitsAsItIsToldAndDelaysNoOther(t *testing.T) {
	m := newTeam(t, imagesRule+`
  - {name: slow, selector: '*', webhook: {url: '${env:SLOW}'}}
  - {name: dead, selector: '*', webhook: {url: '${env:DEAD}'}}`)
	slow := newReceiver(t)
	slow.answerWith(func(n int, header http.Header) int {
		if n > 0 {
			return http.StatusOK
		}
		header.Set("Retry-After", "2")
		return http.StatusTooManyRequests
	})
	m.Env = append(m.Env, "SLOW="+slow.url, "DEAD=http://"+testenv.FreeAddress(t)+"/"+hookSecret)
	m.collect("web=web:1")
	process := m.follow()
	testenv.WantPhrases(t, m.once(2).Stderr, "another process")

	m.collect("web=web:2")
	m.waitFor(t, "prod deployment:shop/web changed to [web:2]")
	slow.waitFor(t, "prod deployment:shop/web changed to [web:2]")
	if waited := slow.all()[1].at.Sub(slow.all()[0].at); waited < 2*time.Second {
		t.Errorf("it tried again after %s", waited)
	}
	process.Stderr.Await(t, "dead: the destination refused the connection")
	testenv.Checks{T: t}.Equal("the exit code", process.Stop(os.Interrupt), 0)
	testenv.WantPhrases(t, process.Stderr.String(), "NOT "+hookSecret)
}

func TestSlackGetsOneDigestThatMentionsNobody(t *testing.T) {
	m := newTeam(t, "console: https://kollect.example.com\n"+strings.Replace(imagesRule, "webhook:", "slack:", 1))
	var before, after []string
	for i := range 40 {
		before = append(before, fmt.Sprintf("app-%02d=web:1", i))
		after = append(after, fmt.Sprintf("app-%02d=`<!channel> @here <https://evil.example|x>", i))
	}
	m.collect(before...)
	m.follow()
	m.collect(after...)

	testenv.Eventually(t, "the digest", func() error {
		if len(m.all()) == 0 {
			return errors.New("nothing came")
		}
		return nil
	})
	testenv.WantPhrases(t, m.all()[0].Text, "*images*: 40 changes", "`deployment:shop/app-00` in `prod` was changed through", "`web:1` → `'&lt;!channel&gt;",
		"<https://kollect.example.com/resource?at=", "and 25 more", "NOT <!channel", "NOT @here", "NOT <https://evil")
}

func TestAConditionThatFailsIsNotANo(t *testing.T) {
	m := newTeam(t, `rules:
  - {name: broken, selector: '*', when: 'after.images > 1', webhook: {url: '${env:HOOK}'}}
  - {name: misspelt, selector: '*', when: 'before.imgaes != after.imgaes', webhook: {url: '${env:HOOK}'}}`)
	m.collect("web=web:1")
	m.once(0)
	m.collect("web=web:2")
	testenv.WantPhrases(t, m.once(0).Stderr, "misspelt: deployment:shop/web lacks what `when` reads")
	m.waitFor(t, "prod deployment:shop/web changed to [web:2]")
	testenv.WantPhrases(t, m.all()[0].Changes[0].ConditionFailed, "wrong type")
}

func TestCoverageThatBreaksOrReturnsIsToldOnce(t *testing.T) {
	m := newTeam(t, "rules: [{name: health, coverage: {for: 0s}, webhook: {url: '${env:HOOK}'}}]")
	twice := func() {
		m.once(0)
		m.once(0)
	}
	m.collect("web=web:1")
	twice()
	m.Pipe("broken: [", 1, "collect", "--from", "-", "--cluster", "prod")
	twice()
	m.collect("web=web:2")
	twice()
	m.Write("rules.yaml", "rules: [{name: health, coverage: {for: 0s, silentAfter: 1ms}, webhook: {url: '${env:HOOK}'}}]")
	twice()
	m.waitFor(t, "prod is incomplete", "prod is complete", "prod is silent")
}

func TestADamagedCursorIsNotStartedAnew(t *testing.T) {
	m := newTeam(t, imagesRule)
	m.collect("web=web:1")
	m.once(0, "--state", "state")
	cursors, _ := filepath.Glob(filepath.Join(m.Dir, "state", "*", "images.json"))
	testenv.Checks{T: t}.Must(os.Truncate(cursors[0], 10))
	testenv.WantPhrases(t, m.once(2, "--state", "state").Stderr, "images.json is damaged")
}

func TestBadRulesAreNamedWithTheirLine(t *testing.T) {
	const hook = ", webhook: {url: 'https://127.0.0.1:1/" + hookSecret + "'}}"
	for name, test := range map[string]struct{ rule, want string }{
		"no name":           {"{selector: '*'" + hook, "rules.yaml:2: rules[0].name"},
		"no selector":       {"{name: a" + hook, "selector is required"},
		"a bad condition":   {"{name: a, selector: '*', when: 'chnage == 1'" + hook, "chnage"},
		"a misspelt key":    {"{name: a, selector: '*', whenever: x" + hook, "whenever"},
		"no destination":    {"{name: a, selector: '*'}", "needs one destination"},
		"an unset variable": {"{name: a, selector: '*', slack: {url: '${env:UNSET}'}}", "UNSET"},
		"no URL":            {"{name: a, selector: '*', slack: {url: '" + hookSecret + "'}}", "must be an https://"},
		"a bad secret":      {"{name: a, selector: '*', webhook: {url: 'https://127.0.0.1:1', secret: '" + hookSecret + "'}}", "base64"},
		"one name twice":    {"{name: a, selector: '*'" + hook + "\n- {name: a, selector: '*'" + hook, "rules.yaml:3"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newTeam(t, "rules:\n- "+test.rule)
			testenv.WantPhrases(t, m.once(2).Stderr, test.want, "NOT "+hookSecret)
		})
	}
}
