package errs

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Secrets are kept out of messages in two ways. Those that are known, from a setting or a variable,
// are blanked out wherever they stand. The others are known by their place in a URL or an option.

const (
	blank     = "***"
	secretKey = `(?i:\w*(?:password|pwd|secret|secret_access_key|token|credential)|x-amz-(?:signature|security-token))`
	hosts     = `(?:(?:\[[^\]]*\]|[^:/@?,\[]*)(?::\d+)?,?)*`
)

var (
	// clearURL is what follows "://" if there is no doubt where its user and password end.
	clearURL = regexp.MustCompile(`(?s)^(?:([^/]*)@)?` + hosts + `(?:/[^@?]*(?:\?\w+=.*)?|\?[^@]*)?$`)
	// option is the start of a secret in a query, a connection string or a mistyped flag.
	option = regexp.MustCompile(`(?:^|[\s?&;=]|^--[\w-]*?)` + secretKey + `(?:\s*=\s*|:)`)
	// optionValue ends at its closing quote, or before the next option.
	optionValue = regexp.MustCompile(`(?s)^(?:'((?:[^'\\]|\\.)*)'|(.*?)(?:[\s&;]+[\w-]+\s*=|$))`)

	passwordInText = regexp.MustCompile(`(://[^\s:/@\[]*:)(?:[^\d\s*].*|\S*)@`)
	optionInText   = regexp.MustCompile(`([\s?&;]` + secretKey + `=)(?:'(?:[^'\\]|\\.)*'|[^\s&"]+)`)

	secretVariables = []string{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "PGPASSWORD", "AZURE_CLIENT_SECRET"}
)

// Public prepares an error to leave the library: typed, and with every secret blanked out. Nil
// stays nil. Each exported method of a source returns its error through it.
func Public(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	typed := Typed(err)
	if typed.Cause != nil && Redact(typed.Cause.Error(), secrets...) != typed.Cause.Error() {
		typed.Cause = nil
	}
	typed.Message, typed.Hint = Redact(typed.Message, secrets...), Redact(typed.Hint, secrets...)
	typed.Option = cmp.Or(optionOf(typed.Message), optionOf(typed.Hint))
	return typed
}

// Redact blanks out of a message the given secrets, those of the standard variables, and whatever
// stands where a URL or a connection string has one.
func Redact(text string, secrets ...string) string {
	secrets = slices.Clone(secrets)
	for _, name := range secretVariables {
		secrets = append(secrets, os.Getenv(name))
	}
	var forms []string
	for _, secret := range secrets {
		if secret != "" {
			quoted := strconv.Quote(secret)
			forms = append(forms, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret), url.PathEscape(secret), url.User(secret).String())
		}
	}
	// A secret that is part of another must not break that one up.
	slices.SortFunc(forms, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, form := range forms {
		text = strings.ReplaceAll(text, form, blank)
	}
	if strings.Contains(text, "@") {
		text = passwordInText.ReplaceAllString(text, "$1"+blank+"@")
	}
	if strings.Contains(text, "=") {
		text = optionInText.ReplaceAllString(text, "$1"+blank)
	}
	return text
}

// SecretsIn returns the secrets in whole settings, such as URLs and connection strings, valid or not.
// Each comes as it is written and as it is meant.
func SecretsIn(settings ...string) (secrets []string) {
	for _, setting := range settings {
		_, password, _ := SplitLogin(setting)
		secrets = append(secrets, password, unescape(password))
		for _, at := range option.FindAllStringIndex(setting, -1) {
			match := optionValue.FindStringSubmatch(setting[at[1]:])
			value := match[1] + match[2]
			secrets = append(secrets, value, unescape(value))
		}
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// SplitLogin takes USER:PASSWORD@ out of a URL. The password may hold any character, unescaped.
func SplitLogin(address string) (user, password, rest string) {
	scheme, tail, isURL := strings.Cut(address, "://")
	end := strings.LastIndex(tail, "@")
	if !isURL || end < 0 {
		return "", "", address
	}
	if match := clearURL.FindStringSubmatchIndex(tail); match != nil {
		end = match[3]
	}
	if end < 0 {
		return "", "", address
	}
	user, password, _ = strings.Cut(tail[:end], ":")
	if strings.Contains(user, "/") { // the @ is in a path
		return "", "", address
	}
	return user, password, scheme + "://" + tail[end+1:]
}

// Misread reports whether a driver found another password in a URL than the one that it seems to
// have. The driver would take the rest of it for a host or a path, and show that in its errors.
func Misread(address, found string) bool {
	_, password, _ := SplitLogin(address)
	return password != "" && !slices.Contains(SecretsIn(address), found)
}

// NoLogin refuses the location of files if it has credentials in it.
func NoLogin(locations ...string) error {
	for _, location := range locations {
		if _, password, rest := SplitLogin(location); password != "" {
			return Hint(Config("%s: a location cannot hold credentials", rest),
				"Take them out. For S3, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or storage in lakeql.yaml. SFTP takes a key or an agent.")
		}
	}
	return nil
}

func unescape(text string) string {
	plain, err := url.PathUnescape(text)
	if err != nil {
		return text
	}
	return plain
}

// withoutPassword blanks out the password of a value that is a URL.
func withoutPassword(value string) string {
	_, password, _ := SplitLogin(value)
	if password == "" {
		return value
	}
	return strings.Replace(value, ":"+password+"@", ":"+blank+"@", 1)
}
