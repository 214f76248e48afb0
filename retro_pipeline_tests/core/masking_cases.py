"""Synthetic secrets in context, and harmless texts that resemble them. All are model-labelled."""

# `@@` marks the secret's place.
PASSWORD_PLACES = r"""
DB_PASSWORD_PROD=@@
PGPASSWORD=@@ psql -h db shop
export MYSQL_PWD='@@'
SMTP_PASS=@@
ENV ADMIN_PASSWORD @@
$env:DB_PASSWORD = "@@"
DB_PASSWORD=${DB_PASSWORD:-@@}
password: str = '@@'
password: Optional[str] = "@@"
const dbPassword: string = "@@";
let password: &str = "@@";
let password = String::from("@@");
var password string = "@@"
password := []byte("@@")
char password[] = "@@";
String password = "@@";
define('DB_PASSWORD', '@@');
'password' => '@@',
os.getenv("DB_PASSWORD", "@@")
process.env.DB_PASSWORD || '@@'
config.setPassword("@@");
connect(host="db", password="@@", port=5432)
if password == "@@":
requests.get(url, auth=("admin", "@@"))
req.SetBasicAuth("admin", "@@")
smtp.login("bot@shop.example", "@@")
{"user": "app", "password": "@@"}
{\"password\":\"@@\"}
{"name": "DB_PASSWORD", "value": "@@"}
  password: @@
spring.datasource.password=@@
password = @@
java -Djavax.net.ssl.keyStorePassword=@@ -jar app.jar
<password>@@</password>
<add key="DbPassword" value="@@" />
<key>Password</key><string>@@</string>
Server=db;Uid=app;Pwd=@@;Encrypt=true
Server=db;Password=@@;User Id=sa
host=db password=@@ sslmode=require
jdbc:mysql://db/shop?user=app&password=@@&ssl=true
postgres://app:@@@db/shop
redis://:@@@cache:6379
app:@@@tcp(db:3306)/shop
sqlplus app/@@@shop
mysql --password @@ shop
mysql -uroot -p@@ shop
docker login -u me -p @@ registry.example
az login --service-principal -u app -p '@@'
echo "@@" | docker login -u me --password-stdin
sshpass -p '@@' ssh host
redis-cli -h cache -a @@ ping
sqlcmd -S db -U sa -P '@@'
curl -s -u admin:@@ https://shop.example
htpasswd -bc users admin @@
keytool -list -storepass @@
openssl rsa -passin pass:@@ -in a.pem
CREATE USER app IDENTIFIED BY '@@';
ALTER ROLE app WITH PASSWORD '@@';
machine git.example login me password @@
requirepass @@
The db password is @@. Use it.
the password for the staging database is @@
I changed the password to "@@" yesterday
log in with password @@ and look
user: admin, pw: @@
**Password:** @@
- **Password**: `@@`
| password | @@ |
パスワード: @@です
Passwort: @@
gh secret set DEPLOY --body "@@"
credentials: admin / @@
db_password_replica: "@@"
["--password", "@@"]
echo '@@' | sudo -S ls
ssh-keygen -t ed25519 -N "@@"
""".strip("\n").split("\n")
PASSWORD_PLACES += ['- name: DB_PASSWORD\n  value: "@@"', "password: >-\n  @@", "docker login \\\n  -p @@"]

KEY_PLACES = r"""
SECRET_KEY_BASE=@@
export SERVICE_TOKEN='@@'
MAPS_KEY=@@
API_KEY_PARTNER=@@
os.environ['API_KEY'] = '@@'
apiKey: "@@",
clientSecret = "@@"
private static final String ACCESS_TOKEN = "@@";
token := "@@"
let apiKey: String = "@@"
#define API_KEY "@@"
aws_secret_access_key = @@
aws configure set aws_secret_access_key @@
//registry.example/:_authToken=@@
{"auths": {"registry.example": {"auth": "@@"}}}
client-key-data: @@
API_KEYS = ["@@"]
https://@@@git.example/repo.git
https://@@:x-oauth-basic@git.example/repo.git
https://maps.example/api?key=@@&q=x
https://shop.example/cb?state=1&access_token=@@#top
https://files.example/a?sv=2024&sig=@@
AccountName=shop;AccountKey=@@;EndpointSuffix=core.example
Authorization: Bearer @@
Authorization: Basic @@
Authorization: @@
curl -H "X-Api-Key: @@" https://shop.example
curl -H 'PRIVATE-TOKEN: @@' https://git.example
headers = {"Authorization": "Token @@"}
req.Header.Set("Authorization", "Bearer @@")
Cookie: theme=dark; sid=@@; lang=en
deploy --api-key @@ --prod
deploy --token=@@
vault login @@
<apiKey>@@</apiKey>
my API key is @@
here's the token: @@
the key for the billing service is `@@`, keep it
use this secret @@ for now
Invalid API key provided: @@
APIキーは@@です
use @@ as the API key
I rotated the token, the new one is @@
jwt.sign(payload, "@@")
<string name="maps_api_key">@@</string>
ENV['API_KEY'] ||= '@@'
https://hooks.slack.com/services/@@
""".strip("\n").split("\n")
KEY_PLACES += ['const API_KEY =\n  "@@";', 'variable "api_token" {\n  default = "@@"\n}']

LOOK_ALIKES = r"""
{"author":{"login":"Walnut12"},"authorAssociation":"NONE"}
// maybeResetLoginOn401 drops the cached credentials
gpg: using RSA key 8cbf2eeaf4ec91004c6ca6e07d2b507809503180
Unexpected token: 'interface'
SyntaxError: Unexpected token '<' in JSON at position 0
git checkout sk-1234-fix-login-page
git push origin sk-PROJ-1234-add-oauth2-login-v2
task-runner and sk-learn
pad_token=tokenizer.eos_token
eos_token = "<|endoftext|>"
max_tokens=4096
token_type: "access_token"
next_page_token = "CiAKGjBpNDd2Nmp2Zml2cXRw"
The file starts with -----BEGIN RSA PRIVATE KEY----- and then the tests ran.
Reset the password: users forget it.
The token expired
The password is required
The password is base64-encoded and the secret is sha256-hashed
the password must be 12+ characters
The password is stored in ~/.pgpass
The token: `GITHUB_TOKEN` is read first
The key is to keep useEffect2 out of it
password = None
password: string;
password: z.string().min(8),
password: hashedPassword,
password = getpass.getpass()
password = request.form["password"]
self.password = password
connect(user=user, password=db_pass)
Password string `json:"password"`
pub password: Option<String>,
var password: String = ""
password: "Password is required"
password: "Enter your password",
confirmPassword: "Passwords do not match"
passwordLabel: "Kennwort"
PASSWORD_MIN_LENGTH=12
PASSWORD_FILE=/run/secrets/db
PASSWORD_HASHER=argon2id
PASSWORD_RESET_ROUTE = "/auth/reset"
RESET_PASSWORD = "RESET_PASSWORD"
fields = ["password", "email2"]
print("Password: " + name + " was set")
<input type="password" name="password" autocomplete="current-password">
<label for="password">Password</label>
<Password>{value}</Password>
<password>${env.DB_PASSWORD}</password>
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=${DB_PASSWORD:?missing}
DB_PASSWORD=$(cat /run/secrets/db)
password: ${{ secrets.DB_PASSWORD }}
password: "{{ vault_password }}"
password: !vault |
password=********
API_KEY=your-api-key-here
API_KEY=<base64_32_char_key>
API_KEY=sk-ant-your-key-here
TOKEN=ghp_xxxxxxxxxxxxxxxxxxxx
apiKey: process.env.OPENAI_API_KEY,
const token = await getToken2(user);
token := base64.StdEncoding.EncodeToString(raw)
token: "test-token-123"
secretName: shop-tls-2024
secret: shop-tls-secret
secrets: inherit
id-token: write
persist-credentials: false
credentials: "same-origin"
STORAGE_KEY = "shop-settings-v2"
cache_key = "3f2a9c1e5b7d4a6f8c0e1d2b3a4f5e6c"
Cache restored from key: deps-linux-x64-3f2a9c1e5b7d4a6f8c0e1d2b3a4f5e6c
key: "550e8400-e29b-41d4-a716-446655440000"
<Row key={item.id} />
key.WithKeys("q", "ctrl+c")
https://shop.example/list?key=created_at&sort=asc
https://git@git.example/repo.git
http://localhost:3000/@vite/client
postgres://user:password@localhost/db
postgres://app:${DB_PASSWORD}@db/shop
Authorization: Bearer $TOKEN
Authorization: `Bearer ${token}`
Use bearer authentication
docker run -p 8080:80 -u 1000:1000 shop
docker login -u me -p "$PASSWORD" && mkdir -p build2/out
mysql -u root -p shop
Use the --password option to log in
--- PASS: TestTokenRefresh2 (0.00s)
PASS src/auth/token2.test.ts
tests/test_auth.py::test_password_reset[sha256] PASSED
pass: 1204, fail: 0
All checks pass: lint+types
PWD=/srv/shop2
client.Auth = &githttpsrv.BasicAuth{Username: user}
pw := &paddedWriter{out: out}
{'key': 'v3:3f2a9c1e5b7d4a6f8c0e1d2b3a4f5e6c'}
grep -E "DB_PASSWORD|key.{0,20}value" src
The key commit is 3f2a9c1e5b7d4a6f8c0e1d2b3a4f5e6c7d8e9f0a
The password policy is NIST-800-63B
S3_KEY=uploads/2024/01/report.bin
AWS_SECRET_REGION=eu-central-1
commit 3f2a9c1e5b7d4a6f8c0e1d2b3a4f5e6c7d8e9f0a Fix token refresh
"jsonwebtoken": "^9.0.2",
from huggingface_hub import hf_hub_download_with_retries
npm_config_registry_timeout=60000
src/auth/password.ts:12:export function check()
grep -n password src/auth/v2/login.go
""".strip("\n").split("\n")
