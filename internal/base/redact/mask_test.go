package redact

import (
	"strings"
	"testing"
)

func written(t *testing.T, secret, text string) string {
	t.Helper()
	var out strings.Builder
	if n, err := NewWriter(&out, []string{secret}).Write([]byte(text)); n != len(text) || err != nil {
		t.Fatal(n, err)
	}
	return out.String()
}

func TestUnrelatedTextIsUnchanged(t *testing.T) {
	const prose = "Error: Not enough CPU quota [quota-cpu]\n  Each cluster node takes 100 GB.\n  gcloud beta quotas list --format=json\n"
	const document = `{"findings":[{"cause":"quota-cpu","severity":"error","line":123456,"ok":true,"fix":"Ask for more quota."}]}` + "\n"
	for _, secret := range []string{"quota", "quotas", "uota", "lust", "inding", "cause", "error", "true", "json", "100", "beta", "a"} {
		for _, text := range []string{prose, document} {
			if got := written(t, secret, text); got != text {
				t.Errorf("the secret %q gives %s", secret, got)
			}
		}
	}
	if got := written(t, "123456", document); got != document {
		t.Errorf("a number of JSON was hidden: %s", got)
	}
}

func TestKnownValuesAreHidden(t *testing.T) {
	for _, c := range []struct{ secret, text, want string }{
		{"quota", `label "quota" is over quota`, `label "(sensitive)" is over quota`},
		{"quota", `projects/quota/zones --project=quota`, `projects/(sensitive)/zones --project=(sensitive)`},
		{"quota", `{"cause":"quota","name":"quota","message":"no 'quota' or \"quota\""}`, `{"cause":"quota","name":"(sensitive)","message":"no '(sensitive)' or \"(sensitive)\""}`},
		{"acme", "acme-pool in \x1b[1macme\x1b[0m, not acmeist", "(sensitive)-pool in \x1b[1m(sensitive)\x1b[0m, not acmeist"},
		{"swordfish", "preswordfishpost", "pre(sensitive)post"},
		{"hunter2", "xhunter2x", "x(sensitive)x"},
		{`a"b\c`, `got "a\"b\\c"`, `got "(sensitive)"`},
		{"it's mine", `--name='it'"'"'s mine'`, `--name='(sensitive)'`},
		{"two\nlines\u2028", `{"detail":"two\nlines\u2028"}`, `{"detail":"(sensitive)"}`},
		{"from-a-file\n", "saw from-a-file.", "saw (sensitive)."},
	} {
		if got := written(t, c.secret, c.text); got != c.want {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}
