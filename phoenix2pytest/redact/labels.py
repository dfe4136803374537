"""The words with which people announce a value, in the major European and Asian languages.

They are matched in lower case. In scripts with spaces, a label starts a word.
"""

import re
from collections.abc import Iterator

from phoenix2pytest.redact.hits import Kind

_NUMBER_OF = r"(?:n[uú]m[eé]ro|n[º°o]\.?|numer|nomor|номер|số|mã) (?:d[eiao] |d'|de la |del )?"
# None marks a number that says nothing about a person, and is often what a test is about.
_SPACED: dict[Kind | None, str] = {
    None: r"(?:customer|member|patient) (?:services?|support|care)|service client|kundenservice"
    r"|orders?|invoices?|tracking|tickets?|ref|reference|sku|isbn|serial|part|transaction"
    r"|booking|reservation|confirmation(?! code)|flight|model|version|firmware|build|error|status"
    r"|balance|total|amount|price|costs?|limit|fee|item|product|parcel|package|shipment|case|rma"
    r"|promo\w*(?: code)?|(?:discount|coupon|voucher|error|status|product|fault|exit|area) code"
    r"|bestell\w+|auftrag\w*|rechnung\w*|sendung\w*|fehler\w*|commande|facture|colis|pedido|factura"
    r"|ordine|fattura|encomenda|zamówieni\w+|sipariş\w*|заказ\w*|pesanan|đơn hàng",
    Kind.BIRTH_DATE: r"d\.?o\.?b|date of birth|birth ?date|birthday|b-?day|born|geb|geboren"
    r"|geburts(?:datum|tag)|naissance|née?(?= le)|nacimiento|nac[ií]|nacid[oa]|nascita"
    r"|nat[oa](?= il)|nascimento|nasci|nasceu|nació|nascid[oa]|geboortedatum|urodz\w+|född"
    r"|födelsedatum|født|doğum tarihi\w*|рождения|родил\w+|народження|tanggal lahir|lahir"
    r"|ngày sinh|sinh ngày",
    Kind.PASSWORD: r"pass(?:word|phrase|code|wd)|pwd?|pass(?= ?[:=]| is)|(?:temp|new|and) pass"
    r"|passwort|kennwort|mot de passe|mdp|contrase[ñn]a|clave|senha|palavra-passe|wachtwoord"
    r"|has[łl]o|heslo|lösenord|passord|adgangskode|salasana\w*|jelsz[óa]\w*|[şs]ifre\w*|parola\w*"
    r"|парол\w+|κωδικός|kata sandi|sandi|mật khẩu|maiden name|security (?:answer|question|word)"
    r"|memorable word|first pet",
    Kind.CODE: r"otp|pin(?! ?code)|cvv|cvc|2fa|mfa|tan|codes?|\w{3,16}code(?<!postcode)(?<!zipcode)"
    r"(?<!barcode)(?<!pincode)|c[oó]digo(?! postal)|codice(?! fiscale| cliente| postale)"
    r"|kod[ue]?(?! pocztowy)|код\w?|mã xác \w+",
    Kind.ADDRESS: r"zip(?: ?code)?|post(?:al)? ?code|pin ?code|eircode|plz|postleitzahl|code postal"
    r"|c[oó]digo postal|c\.?p|cep|kod pocztowy|postnummer|индекс",
    Kind.PHONE: r"(?:tele)?phone|tel|ph|mob|mobile?|cell|landline|whatsapp|call(?:back)?|ring|text"
    r"|reach|my (?:new |old |work |home )?number|t[eé]l[eé][fp]h?on\w*|tél|tlf|handy\w*|rufnummer"
    r"|mobilnummer|meine nummer|erreich\w+|portable|r?appele[rz]|joignable|joindre|mon numéro(?! d)"
    r"|m[oó]vil|celular|ll[aá]m[ae]\w+|mi número(?! d)|cellulare|chiama\w+|mio numero(?! d)"
    r"|telemóvel|meu número(?! d)|mijn nummer|puhelin\w*|тел|телефон\w*|мой номер(?! [дсп])"
    r"|τηλέφων\w+|κινητό|kontakt|hp|điện thoại|sđt",
    Kind.ID: r"ssn|social security|(?:my|of) social|passport|national (?:id|insurance)|nino"
    r"|aadhaar|pan|nhs|bsn|pesel|dni|nie|nif|cpf|curp|rfc|nric|nik|personnummer|codice fiscale"
    r"|steuer-?id|tax (?:id|file)|licen[cs]e|medicare|medicaid|(?:personal)?ausweis\w*|паспорт\w*"
    r"|снилс|инн|kimlik",
    Kind.ACCOUNT: r"accounts?|acct?|a/c|member(?:ship)?|policy|customer|client|patient|subscriber"
    r"|employee|student(?!:)|staff|badge|loyalty|rewards|frequent fl[yi]er|mrn|historia"
    r"|medical record|insurance|claim|loan|mortgage|contract|meter|sort code|routing|bsb|checking"
    r"|savings|plate|rx|prescription|library card|user ?id|my id|id(?= ?[:#]| is| n)|kunden-?n\w+"
    r"|konto\w*|(?:vertrags|mitglieds|versicher\w+|policen|zähler|klant|polis|rekening|lid|kund"
    r"|medlems)-?n\w+|compte|contrat|adhérent|abonné|assuré|cuenta|cliente|p[oó]liza|socio"
    r"|afiliado|contrato|conto|polizza|tessera|conta|apólice|konta|klienta|polisy|umowy|hesap"
    r"|müşteri|abone|сч[её]т\w*"
    rf"|договор\w*|полис\w*|rekening|pelanggan|tài khoản|{_NUMBER_OF}police",
    Kind.USER: r"user ?name|user(?= ?[:=])|log-?in(?: name| id)?"
    r"|(?:log|sign)(?:ged|ed|ging|ing)? ?in as|(?:user|steam|psn|apple) ?id(?= ?:| is)"
    r"|discord|handle"
    r"|gamertag|screen name|nickname|benutzer(?:name)?|nutzername|identifiant|utilisateur|pseudo"
    r"|usu[aá]rio|utente|gebruikersnaam|användarnamn|kullanıcı adı\w*|логин\w*",
}
_UNSPACED: dict[Kind | None, str] = {
    None: "订单|訂單|注文|주문|运单|发票|ऑर्डर",
    Kind.BIRTH_DATE: "生年月日|誕生日|出生日期|出生|生日|생년월일|생일|जन्म ?(?:तिथि|तारीख)"
    "|تاريخ الميلاد|วันเกิด",
    Kind.PASSWORD: "密码|密碼|パスワード|비밀번호|비번|पासवर्ड|كلمة (?:المرور|السر)|รหัสผ่าน",
    Kind.CODE: "验证码|驗證碼|認証コード|確認コード|暗証番号|인증 ?(?:번호|코드)|ओटीपी|رمز التحقق",
    Kind.ADDRESS: "邮编|郵遞區號|郵便番号|〒|우편번호",
    Kind.PHONE: "电话|電話|手机|手機|携帯|連絡先|전화|휴대폰|핸드폰|연락처|फ़?ोन|मोबाइल|هاتف|جوال"
    "|เบอร์|โทร",
    Kind.ID: "身份证|身分證|护照|マイナンバー|주민등록번호|여권|आधार",
    Kind.ACCOUNT: "账号|帐号|帳號|账户|会员|會員|保单|保單|卡号|银行卡|会員|口座|お客様番号|顧客"
    "|契約|証券番号|계좌|회원|고객 ?번호|증권 ?번호|खाता|حساب|บัญชี",
    Kind.USER: "用户名|ユーザー(?:名|id)|아이디|账号|帳號",
}
_KINDS = [*_SPACED, *_UNSPACED]
_LABEL = re.compile(
    r"(?<![a-zà-ɏа-я])(?=[^\W\d_])(?:{})(?![a-zà-ɏа-я])|(?=[^\0-ӿ])(?:{})".format(
        *("|".join(f"({words})" for words in table.values()) for table in (_SPACED, _UNSPACED))
    )
)
SECRET_LABEL = re.compile(
    rf"(?<![a-zà-ɏа-я])(?:({_SPACED[Kind.PASSWORD]})"
    rf"|{_SPACED[Kind.USER]})(?![a-zà-ɏа-я])|(?=[^\0-ӿ])(?:({_UNSPACED[Kind.PASSWORD]})"
    rf"|{_UNSPACED[Kind.USER]})"
)
"""The label of a password, which is then in a group, or of a user name."""

LINK = re.compile(
    r"(?:[\W_]|[^\0-ӿ]|n\.?[º°]|as |(?:number|numbers|num|no|nr|nummer|n[uú]m[eé]ro"
    r"|numaram|id|code|is|was"
    r"|are|it|its|s|of|on|at|to|me|us|back|now|new|still|reads|says|ist|lautet|war|am|unter|est|c"
    r"|le|au|es|era|el|al|è|é|e|il|em|op|är|er|jest|это|là|saya|adalah|tôi"
    r"|của)(?![a-zà-ɏа-я])){0,20}+"
)
"""What may stand between a label and its value without changing the subject."""


def lowered(text: str) -> str:
    """Lower case, with every character still in its place."""
    return text.replace("İ", "I").lower()


def labels_in(lower: str, start: int, end: int) -> Iterator[tuple[Kind | None, re.Match[str]]]:
    for match in _LABEL.finditer(lower, start, end):
        yield _KINDS[(match.lastindex or 1) - 1], match
