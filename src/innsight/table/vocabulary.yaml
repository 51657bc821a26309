# What headers and status values commonly say, in English, German, Spanish, French, Portuguese,
# Italian and Dutch. Each line is a regular expression, searched in the words of a text: lower case,
# no accents, single spaces. Under a role, an earlier line is a better match than a later one.

# Roles
arrival:
  - '^(arrival|arrive|arr|check ?in|anreise|ankunft|llegada|entrada|arrivee|chegada|arrivo|aankomst)( ?(date|datum|tag|dt))?$'
  - 'arriv|check ?in|anreise|ankunft|llegada|entrada|chegada|aankomst|\barr\b'
  - '\b(start|begin|from|von|desde|debut|inicio|dal|ci)\b'
departure:
  - 'depart(?!ment)|check ?out|abreise|salida|saida|partida|partenza|vertrek|\bdep\b'
  - '\b(end|to|until|bis|hasta|fin|fim|al|co)\b'
booked:
  - 'creat|booked|made|insert|entered|erstell|angelegt|gebucht|\bcree|criad|criacao|creac|\balta\b|aangemaakt'
  - 'book|buchung|reserv|\bres\b|resv|prenotazion|boeking|order|purchase'
cancelled_on:
  - 'cancel|\bcxl|storn|an+ul'
  - '(status|estado|statut|stato).*(date|datum|fecha|data)|(date|fecha|data).*(status|estado|statut|stato)'
night: ['stay date|\bnight\b|nacht\b|aufenthalt|\bnoche\b|\bnuit(ee)?\b|\bnoite\b|\bnotte\b|estancia|sejour|estadia']
snapshot: ['snap ?shot|\bas (of|at)\b|\basof\b|extract|export|report date|stichtag|\bstand\b|corte|captur']
lead_time: ['lead ?(time|days)|^lead$|booking window|days (in advance|ahead|before|prior|to arrival)|vorlauf|antelacion|antecedencia|anticip|delai']
nights:
  - '^((no|nr|num|number|nb|nombre|numero|n|anzahl|total|count) )?((of|des?) )?(nights?|nts|nachte|naechte|ubernachtungen|noches|nuits|nuitees|noites|notti|nachten)( count)?$'
  - '^los$|length of stay|stay length|^duration|aufenthaltsdauer'
  - 'week.*nights?'
rooms: ['^((no|nr|num|number|nb|nombre|numero|n|anzahl|total|count) )?((of|de) )?(rooms?|rms|units|zimmer|zimmeranzahl|habitaciones|chambres|quartos|camere|kamers)( (count|booked|qty))?$']
room_list: ['^((assigned|booked|requested|n|no|nr|num|numeros?|tipos?|types?|tipologia|categor\w+|nombre|nom) )*(d[eiou] )?(room|rm|unit|space|accommodation|zimmer|unterkunft|habitacion|alojamiento|chambre|hebergement|quarto|acomodacao|camer[ae]|kamer)(s|es)? ?((type|typ|categor|kategorie|class|name|naam|no|nr|num|id|code|label|list|booked|assigned)\w* ?)*$']
adults: ['adult|erwachsene|\berw\b|volwassen|^adl$']
children: ['child|\bkids\b|kinder|\bninos\b|enfants|criancas|bambini|^chl?d?$']
babies: ['babies|infant|\bbebes\b|babys']
guests: ['^((no|nr|num|number|nb|nombre|numero|n|anzahl|total) )?((of|de) )?(guests|pax|persons?|people|personen|gaste|personas|huespedes|personnes|pessoas|hospedes|persone|ospiti)( count)?$']
price:
  - '\badr\b|(avg|average|daily|nightly|room).*(price|rate)|(price|rate|preis|precio|prix|preco|tarifa?).*(night|nacht|noche|nuit|noite)|diaria'
  - '(grand|room|accommodation) total|total (amount|price|cost|value)|^total$|selling amount|gesamt|(importe|montant|valor|precio|prix|preco) total'
  - 'price|\brate\b|preis|precio|prix|preco|prezzo|prijs|tarif'
  - 'amount|revenue|betrag|umsatz|importe|montant|valor|importo|bedrag|total'
property: ['^(h )?(hotel|property|resort|haus|betrieb|establecimiento|propiedad|etablissement|propriedade|unidade|struttura|albergo)( ?(id|key|code|name|naam|no|nr|nbr|num|number|nummer|ref))?$|^(id|cod|codigo|codice|code|no|nr|num|numero|name|nombre|nom|nome) (of |d[aeiou]?l? ?l? )?(hotel|property|resort|establecimiento|propiedad|etablissement|propriedade|struttura|albergo)$|^(отель|гостиница|объект|酒店|ホテル|otel)$']
booking_id:
  - '(book(ing)?|reservation|res|resv|confirmation|conf|buchungs?|reservierungs?|boekings?) ?(id|no|nr|number|num|nummer|ref|reference|code)$'
  - '^(n|no|num|numero|id|ref|codigo|cod|code) (d[aeiu] )?(la )?(reserva|reservation|prenotazione|confirmacion|confirmation)$|localizador'
  - '^(id|number|identifier|ref|reference|booking|reservation|confirmation|reserva|buchung|nr|nummer)$'
guest_id:
  - '(guest|customer|client|profile|member|user|gast|kunden) ?(id|no|nr|number|nummer)$|^(id|n|no|numero|codigo) (d[eou]l? )?(client|huesped|hospede)'
group_id: ['^((id|code|codigo|cod|no|numero|name|nombre|nom|nome) (d[eiou]l? )?)?(group|block|allotment|party|gruppen?|kontingent|grupo|groupe|gruppo|groep|bloque|bloco?)( block| booking| reservation)? ?(id|code|no|nr|number|nummer|name|naam|ref|reference|header id)?$']
segment: ['segment|market|markt|mercado', 'channel|source|origin$|kanal|quelle|canal|origen|origem|fuente']
status: ['status|\bstate\b|estado|statut|\betat\b|stato|situacao|outcome']
year: ['\b(year|jahr|ano|annee|anno)\b|jahr$']
month: ['\b(month|monat|mes|mois|mese)$(?<!of month)|monat$|^(mes|mois)\b']
day: ['\b(day( of month)?|date|tag|dia|jour|giorno)$|tag$|^(dia|jour)\b']

# Words that change what a header means
dated: ['date|datum|fecha|\bdata\b|\b(at|on|am|le|em|dt|utc)$|time']
coded: ['\b(id|code|codigo|key|agent|company)$|^(id|code|codigo)\b']
numbered: ['\b(id|key|no|nr|nbr|num|number|numero|ref|hash|uuid)\b|nummer$']
other_date: ['actual|original|\breal|tatsachlich|reelle|effective|deadline|policy|\bfree\b|frist|limite|\bdue\b|updat|modif|chang|geandert']
earlier: ['previous|\bprev\b|prior|\bpast\b|histor|fruher|bisherig|anterior|previa|precedent|policy|terms|bedingung|politi|condi[tc]|cancell?able|refundable|marital']
inverse: ['\b(not|non|nicht|stayed|showed|arrived|honou?red|kept|completed|fulfilled|checked|angereist)\b']
per_night: ['\badr\b|avg|average|daily|night|nacht|noche|nuit|noite|diaria|medio|moyen']
per_stay: ['total|gesamt']

# Status values
not_cancelled: ['^(not|non|no|nicht|nao|un) ?(cancel|storn|an+ul)']
negated: ['^(not|nicht|non|nao|sin|sem|pas) ']
# What is only awaited, asked for or allowed has not happened, unless `settled` says that it has.
unsettled:
  - 'await|pend(ing|i?ente)|expect|\bpre\b|\bto be\b|\bdue (to|for)\b|request|incomplet|unfinish|unfulfil|erwartet|ausstehend|angefragt|attente|attendu|previst|solicit|attesa|verwacht'
  - 'cancell?able|stornierbar|an+ul+able|cancelavel|cancellabile|\bfree\b|kostenlos|gratuit|gratis'
settled: ['cancell?ed|storniert|cancel+a[dt][ao]\b|an+ul+(ad[ao]|at[ao]|ee?)\b|geannuleerd|no ?show|checked|departed|abgereist']
cancelled: ['cancel|^(cxl|cnl|can|canc|cx|n ?s|nos|nshow)$|did ?n.?t (arrive|show|come)|niet verschenen|storn|an+ul|no ?show|nicht (erschienen|angereist)|no presen|non presen|nao comparec|abgesagt|void|avbok|a[fv]bestil|kansell|zrusen|lemond|iptal|batal|отмен|ακυρ|取消|キャンセル']
stayed:
  - 'check(ed)? ?(out|in)|^(c ?o|c ?i|ckot|ckin|out|in?h|ok)$|in ?house|hosting|due out|depart|stayed|complet|processed|started|arrived|closed|finish|fulfil|honou?red|^show'
  - 'abgereist|(aus|ein)gecheckt|angereist|im haus|salida|alojad|hospedad|finaliz|en casa|disfrutad|\bparti|termin|present|en sejour|^arrive|conclu|realizad|saida|in casa|(uit|in)gecheckt|vertrokken'
open:
  - 'confirm|reserv|^res$|booked|\bopen|pending|option|tentative|provisional|wait|due in|expected|guarante|definit|upcoming|future|active|^new|on the books|hold|quir|request'
  - 'bestatigt|gebucht|offen|pendi?ente|abierta|attente|a venir|aberta|conferm|in arrivo|bevestigd'
tentative: ['pend|option|tentative|provisional|hold|quir|request|unconfirm|draft|quote|offer|angebot|attente']
affirmed: ['^(1|1 0+|true|t|yes|y|x|ja|j|wahr|si|s|sim|oui|o|vrai|verdadero|verdadeiro)$']
denied: ['^(0|0 0+|false|f|no|n|nein|nee|falsch|nao|non|faux|falso)$']

# Columns that never leave the file
personal:
  - 'e ?mail|\bmail\b|correo|courriel|phone|\btel\b|telef|^mob(ile?)?( n|$)|\bgsm\b|handy|movil|celular|telemovel|\bfax\b|contact'
  - '\b(card|cc|pan|cvv|cvc)\b(?! (type|brand))|creditcard|last ?(4|four)|karte|tarjeta|\bcarte\b|cartao|\biban\b|account n|passport|reisepass|ausweis|pas+e?a?porte?|\b(dni|nif|cpf|ssn|ip)\b|document|tax id|loyalty (n|id)'
  - 'address|adress|street|strasse|direccion|morada|endereco|indirizzo|\bzip\b|post ?(al|code)|\bplz\b|birth|\bdob\b|geburt|nacimiento|naissance|nascimento|\bplate|kennzeichen|matricula'
person:
  - '^(nom|nombre|nome|naam|name) (d[aeiou][ls]? |of |van )?(voyageur|client|huesped|hospede|ospite|viajero|gast|guest)|^(main |lead |primary )?(guest|customer|client|cliente|gast|kunde|huesped|hospede|ospite|titular|booker|holder)$|\bby$|(guest|customer|client|holder|first|last|full) name|surname|(vor|nach|gast|kunden|first|last|full|user)name|apellido|prenom|apelido|sobrenome|cognome'
  - '(?<!channel )(?<!channel)(manager|creator|clerk|receptionist|cashier|employee|sales ?(person|man|rep|representative|executive)|consultant|coordinator|concierge|housekeeper|mitarbeiter(in)?|bearbeiter(in)?|empleado|recepcionista|receptionniste|funcionario|vendedor|medewerker)( name)?$|^(staff|user|login|benutzer|usuario|utilisateur|utilizador|utente|gebruiker)( member| name)?$|(booked|created|entered|made|modified|updated|cancell?ed|taken|sold)by$|(erstellt|angelegt|gebucht|geandert) von$|(cread|criad|reservad)[oa] por$|(cree|reserve)e? par$'

protected:
  - 'religi|konfession|faith|ethnic|\betni|^race$|\braza\b|caste\b|sexual|sexuel|political (view|part|opinion|affil)|(trade|labou?r) union|gewerkschaft|criminal|религ|宗教'
  - 'health|medical|diagnos|gesundheit|\bsalud\b|\bsante\b|\bsaude\b|al+erg|intoleran|\bdiet|disab|handicap|behinder|discapac|accessib|wheelchair|rollstuhl|mobility|pregnan|schwanger'
trait: ['christian|catholi|katholi|catolic|protestant|muslim|islam|jewish|hindu|buddhis|\bsikh|atheis|halal|kosher|wheelchair|diabet|al+erg|pregnan|sexual']
remarks: ['\bnotes?\b|comment|remark|\bmemo\b|message|bemerkung|notiz|kommentar|observa|\bnotas?\b|comentario|remarque']

# Columns that are commonly written late, by timing
outcome:
  - 'cancel|\bcxl|storn|an+ul|no ?show|status|estado|statut|\betat\b|stato|situacao|^state$|reason|motivo|motif|grund$'
  - 'refund|erstatt|reembols|rembours|penalt|\bfee\b|gebuhr|balance|saldo|solde|\bpaid\b|bezahlt|pagado|\bpaye\b|\bpago$(?<!de pago)|outstanding|\bdue\b'
  - 'com+is+ion|comissao|provision|invoice|rechnung|factur|fatura|folio|review|feedback|satisf|bewertung'
check_in:
  - 'parking|park(platz|eerplaats)|aparcamiento|estacionamento|parcheggio|garage|assign|zugewiesen|asignad|attribu|atribuid|upgrade|actual|tatsachlich|checked|minibar|extras|spend|consum'
  - '(online|web|mobile|self|express) ?check ?(in|out)|check ?(in|out) (online|method|by|agent|user)\b'
  - '^(room|space|unit|zimmer|habitacion|chambre|quarto|camera) ?(no|nr|number|nummer|id)?$|^(n|no|numero) (d[eou] )?(habitacion|chambre|quarto)$'
  - '^(guest |customer )?(country|nationality|land|nationalitat|herkunftsland|pais|nacionalidade?|pays|nationalite|nazionalita|paese)( code)?$'
lifetime:
  - 'request(?!ed (room|bed|cat|space|rate))|wunsch|wuensch|solicitud|peticion|demande|pedido|richiest|(?<!ex)change|anderung|geandert|cambio|modif|altera|amend|updat|wait(ing)? ?list|warteliste|espera|attente|reminder|messages'
