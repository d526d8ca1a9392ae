//! The formats of vendors' tokens. Lengths are minimums, because vendors lengthen their tokens.

use Alphabet::{Alphanumeric, Base64, Capitals, Dashed, Dotted, Hex, MixedCase};

/// A kind of token: a fixed marker in a run of some alphabet.
pub(in crate::redact) struct Format {
    #[cfg_attr(not(test), expect(dead_code, reason = "names the row for readers and tests"))]
    pub name: &'static str,
    /// The least number of bytes before the marker. With none, the marker must start a word.
    pub before: usize,
    /// The fixed text. A marker that ends in a slash is the public part of a URL, and is not
    /// masked.
    pub marker: &'static str,
    pub alphabet: Alphabet,
    /// The least number of bytes after the marker.
    pub after: usize,
}

#[derive(Clone, Copy)]
pub(in crate::redact) enum Alphabet {
    Hex,
    /// Capital letters and digits.
    Capitals,
    Alphanumeric,
    /// Alphanumeric with both cases present, for markers that also begin ordinary words.
    MixedCase,
    /// Alphanumeric, `-` and `_`.
    Dashed,
    /// Dashed, `.` and `~`.
    Dotted,
    /// Dashed, `+`, `/` and `=`.
    Base64,
}

pub(in crate::redact) const FORMATS: &[Format] = &[
    prefix("1Password service account", "ops_eyJ", Base64, 40),
    prefix("age", "AGE-SECRET-KEY-", Dashed, 50),
    prefix("Alibaba Cloud", "LTAI", Alphanumeric, 16),
    prefix("Anthropic", "sk-ant-", Dashed, 20),
    prefix("Artifactory", "AKCp", Alphanumeric, 60),
    prefix("Atlassian", "ATATT3", Base64, 40),
    prefix("AWS access key", "AKIA", Capitals, 16),
    prefix("AWS temporary key", "ASIA", Capitals, 16),
    prefix("AWS session", "IQoJb3JpZ2lu", Base64, 40),
    prefix("AWS Bedrock", "ABSK", Base64, 100),
    infix("Azure client secret", 4, "Q~", Dotted, 31),
    infix("Azure service key", 32, "JQQJ9", Base64, 20),
    infix("Azure storage key", 76, "+ASt", Base64, 6),
    prefix("Bitbucket", "ATBB", Dashed, 28),
    prefix("Buildkite", "bkua_", Alphanumeric, 40),
    prefix("CircleCI", "CCIPAT_", Dashed, 40),
    prefix("Clojars", "CLOJARS_", Alphanumeric, 60),
    prefix("crates.io", "cio", MixedCase, 32),
    prefix("Databricks", "dapi", Hex, 32),
    prefix("DigitalOcean", "dop_v1_", Hex, 64),
    prefix("DigitalOcean OAuth", "doo_v1_", Hex, 64),
    prefix("Discord webhook", "discord.com/api/webhooks/", Base64, 40),
    prefix("Discord webhook, old host", "discordapp.com/api/webhooks/", Base64, 40),
    prefix("Docker Hub", "dckr_pat_", Dashed, 20),
    prefix("Docker Hub organisation", "dckr_oat_", Dashed, 20),
    prefix("Docker Swarm", "SWMTKN-", Dashed, 40),
    prefix("Doppler CLI", "dp.ct.", Dotted, 40),
    prefix("Doppler personal", "dp.pt.", Dotted, 40),
    prefix("Doppler service", "dp.st.", Dotted, 40),
    prefix("Figma", "figd_", Dashed, 36),
    prefix("Fly.io", "fm2_", Base64, 60),
    prefix("GitHub app", "ghs_", Dotted, 20),
    prefix("GitHub classic", "ghp_", Alphanumeric, 20),
    prefix("GitHub fine-grained", "github_pat_", Dashed, 30),
    prefix("GitHub OAuth", "gho_", Alphanumeric, 20),
    prefix("GitHub refresh", "ghr_", Alphanumeric, 20),
    prefix("GitHub user", "ghu_", Alphanumeric, 20),
    prefix("GitLab deploy", "gldt-", Dotted, 20),
    prefix("GitLab job", "glcbt-", Dotted, 20),
    prefix("GitLab personal", "glpat-", Dotted, 20),
    prefix("GitLab runner", "glrt-", Dotted, 20),
    prefix("GitLab trigger", "glptt-", Dotted, 20),
    prefix("Google access", "ya29.", Dotted, 20),
    prefix("Google API", "AIza", Dashed, 30),
    prefix("Google OAuth client", "GOCSPX-", Dashed, 24),
    prefix("Google refresh", "1//0", Dashed, 40),
    prefix("Grafana Cloud", "glc_", Base64, 32),
    prefix("Grafana service account", "glsa_", Dashed, 32),
    prefix("Groq", "gsk_", Alphanumeric, 40),
    prefix("Heroku", "HRKU-", Dashed, 36),
    prefix("Hugging Face", "hf_", MixedCase, 30),
    prefix("JWT, or any JSON in base64", "eyJ", Dotted, 30),
    prefix("LangSmith", "lsv2_", Dashed, 36),
    prefix("Linear", "lin_api_", Alphanumeric, 36),
    infix("Mailchimp", 32, "-us", Hex, 1),
    prefix("Mailgun", "key-", Hex, 32),
    prefix("Mapbox", "sk.eyJ", Dotted, 30),
    prefix("Meta", "EAA", MixedCase, 90),
    prefix("Netlify", "nfp_", Alphanumeric, 32),
    prefix("New Relic", "NRAK-", Capitals, 27),
    prefix("Notion", "ntn_", Alphanumeric, 40),
    prefix("npm", "npm_", Alphanumeric, 30),
    prefix("NuGet", "oy2", Alphanumeric, 43),
    prefix("OpenAI and its imitators", "sk-", Dashed, 20),
    prefix("PEM in base64", "LS0tLS1CRUdJTi", Base64, 40),
    prefix("Perplexity", "pplx-", Alphanumeric, 40),
    prefix("PlanetScale password", "pscale_pw_", Dotted, 32),
    prefix("PlanetScale token", "pscale_tkn_", Dotted, 32),
    prefix("Postman", "PMAK-", Dashed, 50),
    prefix("Pulumi", "pul-", Hex, 40),
    prefix("PyPI", "pypi-Ag", Dashed, 40),
    prefix("Replicate", "r8_", Alphanumeric, 36),
    prefix("RubyGems", "rubygems_", Hex, 48),
    prefix("SendGrid", "SG.", Dotted, 40),
    prefix("Sentry organisation", "sntrys_", Base64, 40),
    prefix("Sentry user", "sntryu_", Hex, 64),
    prefix("Shopify access", "shpat_", Hex, 32),
    prefix("Shopify secret", "shpss_", Hex, 32),
    prefix("Slack", "xox", Dotted, 24),
    prefix("Slack app", "xapp-", Dashed, 24),
    prefix("Slack webhook", "hooks.slack.com/", Base64, 30),
    prefix("SonarQube", "squ_", Hex, 40),
    prefix("Square", "sq0", Dashed, 26),
    prefix("Stripe live", "sk_live_", Alphanumeric, 16),
    prefix("Stripe restricted", "rk_live_", Alphanumeric, 16),
    prefix("Stripe restricted test", "rk_test_", Alphanumeric, 16),
    prefix("Stripe test", "sk_test_", Alphanumeric, 16),
    prefix("Stripe webhook", "whsec_", Base64, 24),
    prefix("Supabase access", "sbp_", Hex, 40),
    prefix("Supabase secret", "sb_secret_", Dashed, 22),
    prefix("Tailscale", "tskey-", Dashed, 24),
    infix("Telegram", 8, ":AA", Dashed, 32),
    infix("Terraform Cloud", 14, ".atlasv1.", Dashed, 50),
    prefix("Twilio", "SK", Hex, 32),
    prefix("Vault batch", "hvb.", Dashed, 24),
    prefix("Vault service", "hvs.", Dashed, 24),
    prefix("xAI", "xai-", Alphanumeric, 60),
];

const fn prefix(
    name: &'static str,
    marker: &'static str,
    alphabet: Alphabet,
    after: usize,
) -> Format {
    infix(name, 0, marker, alphabet, after)
}

const fn infix(
    name: &'static str,
    before: usize,
    marker: &'static str,
    alphabet: Alphabet,
    after: usize,
) -> Format {
    Format { name, before, marker, alphabet, after }
}
